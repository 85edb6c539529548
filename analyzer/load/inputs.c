#include "analyzer/load/inputs.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/load/held_messages.h"
#include "analyzer/load/merge.h"
#include "analyzer/load/sum.h"
#include "base/in_order.h"
#include "base/path.h"
#include "base/profile_append.h"

enum {
    /* Each worker holds its own symbols and unwind rules, so memory grows with their number. One
     * recording keeps about four threads busy, and so these serve some thirty cores. */
    MAX_INPUT_WORKERS = 8
};

/* An empty file is what a recording with no samples folds to. */
static bool is_empty_file(const char *name)
{
    struct stat status;
    return !is_standard_stream(name) && stat(name, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_size == 0;
}

/* Reads inputs one after another, with an object store and an analyzer of its own. */
struct input_worker {
    struct message_holder messages;
    struct loader *loader;
};

struct partial_sum {
    struct profile profile;
    struct error *error;
    message_list messages;
    struct writer stored_naming;
};

struct summing {
    struct loader *loader;
    const struct profile_request *request;
    struct input_worker *workers; /* NULL if the loader reads every input itself. */
    unsigned worker_count;
    struct sum *sum;
    bool merges_inputs;
    struct input_merge merge;
    size_t added;
    struct string_pool shown_messages;
    struct error *error;
};

static struct loader *loader_of_worker(struct summing *summing, unsigned index)
{
    struct input_worker *worker = &summing->workers[index];
    if (!worker->loader) {
        message_holder_init(&worker->messages);
        worker->loader = loader_create_worker(summing->loader, &worker->messages.reporter,
                                              summing->worker_count);
    }
    return worker->loader;
}

static void *read_partial(void *context, size_t index, unsigned worker)
{
    struct summing *summing = context;
    struct loader *loader = summing->workers ? loader_of_worker(summing, worker) : summing->loader;
    const char *name = summing->request->inputs[index];
    struct partial_sum *partial = NEW(struct partial_sum);
    partial->profile.keep_samples = summing->request->keep_samples;
    if (is_empty_file(name))
        report(loader_reading(loader)->reporter, REPORT_WARNING,
               "%s: it is empty, and adds nothing", name);
    else
        partial->error = loader_read_input(loader, name, summing->request, &partial->profile,
                                           &partial->stored_naming);
    if (summing->workers)
        partial->messages = message_holder_take(&summing->workers[worker].messages);
    return partial;
}

/* Whether a stored profile's root frames tell processes, threads or inputs apart. */
static bool shows_origins(struct writer *stored_naming)
{
    const char *words = writer_text(stored_naming);
    return strstr(words, "pid") || strstr(words, "tid") || strstr(words, "inputs");
}

static struct error *add_to_sum(struct summing *summing, struct partial_sum *partial)
{
    struct loader *loader = summing->loader;
    struct sum *sum = summing->sum;
    const char *name = summing->request->inputs[summing->added++];
    report_progress(loader_reading(loader)->reporter, "Reading inputs", summing->added,
                    summing->request->input_count);
    if (summing->merges_inputs && shows_origins(&partial->stored_naming)) {
        summing->merges_inputs = false;
        if (summing->merge.entries)
            return error_create(
                ERROR_USAGE,
                "%s was drawn with options that apply to all inputs; name it before so many others",
                name);
    }
    if (summing->merges_inputs)
        input_merge_step(&summing->merge, sum->profile, &sum->first_named.thread);
    write_block(loader_stored_naming(loader), written_bytes(&partial->stored_naming));
    sum_begin_input(sum);
    profile_append(sum->profile, &partial->profile);
    return sum_end_input(sum);
}

static bool add_partial(void *context, void *item)
{
    struct summing *summing = context;
    struct loader *loader = summing->loader;
    AUTO_FREE struct partial_sum *partial = item;
    report_held(summing->error ? NULL : loader_reading(loader)->reporter, &partial->messages,
                &summing->shown_messages);
    if (!summing->error)
        summing->error = TAKE(partial->error);
    if (!summing->error)
        summing->error = add_to_sum(summing, partial);
    error_destroy(partial->error);
    writer_free(&partial->stored_naming);
    profile_free(&partial->profile);
    return !summing->error;
}

static struct error *read_side_by_side(struct loader *loader, const struct profile_request *request,
                                       struct sum *sum)
{
    const struct analyzer_options *reading = loader_reading(loader);
    /* A caller that goes on to use the objects finds them in this loader's store alone. */
    bool needs_one_store = reading->keep_objects || reading->observer;
    struct input_worker workers[MAX_INPUT_WORKERS] = {0};
    struct summing summing = {
        .loader = loader,
        .request = request,
        .workers = needs_one_store ? NULL : workers,
        .worker_count =
            needs_one_store ? 1 : min_u64(max_u64(reading->threads, 1), MAX_INPUT_WORKERS),
        .sum = sum,
        .merges_inputs = reading->merge_inputs,
    };
    run_in_order(&(struct in_order){
        .count = request->input_count,
        .threads = reading->threads,
        .workers = summing.worker_count,
        .make = read_partial,
        .consume = add_partial,
        .context = &summing,
    });
    for (size_t i = 0; i < MAX_INPUT_WORKERS && !needs_one_store; i++) {
        if (!workers[i].loader)
            continue;
        loader_destroy(workers[i].loader);
        message_list late = message_holder_take(&workers[i].messages);
        report_held(loader_reading(loader)->reporter, &late, &summing.shown_messages);
    }
    if (summing.merges_inputs && !summing.error)
        input_merge_finish(&summing.merge, sum->profile);
    input_merge_free(&summing.merge);
    string_pool_free(&summing.shown_messages);
    return summing.error;
}

static struct error *read_sum(struct loader *loader, const struct profile_request *request,
                              struct profile *profile)
{
    /* A mistyped name should not cost the wait for all the inputs before it. */
    for (size_t i = 0; i < request->input_count; i++) {
        const char *name = request->inputs[i];
        if (!is_standard_stream(name) && access(name, F_OK) != 0)
            return error_from_errno(errno, "%s", name);
    }
    const struct analyzer_options *reading = loader_reading(loader);
    bool one_event = !reading->event || strcmp(reading->event, "all") != 0;
    struct sum sum = {
        .profile = profile,
        .needs_one_event = one_event && reading->weight == WEIGHT_PERIOD,
    };
    TRY(read_side_by_side(loader, request, &sum));
    if (one_event)
        sum_merge_events(profile);
    if (sum.has_named && sum.has_unnamed)
        report(loader_reading(loader)->reporter, REPORT_NOTE,
               "counts without a unit are added to periods; if they count samples, use "
               "--weight samples");
    return NULL;
}

static struct error *check_samples(const struct loader *loader,
                                   const struct profile_request *request,
                                   const struct profile *profile)
{
    if (profile->entries.count)
        return NULL;
    const char *name = request->input_count > 1                 ? "the inputs"
                       : is_standard_stream(request->inputs[0]) ? "standard input"
                                                                : request->inputs[0];
    struct error *error = error_create(
        ERROR_NOT_FOUND, "%s: no samples; record for longer, or more often with `perf record -F`",
        name);
    if (request->needs_samples)
        return error;
    report(loader_reading(loader)->reporter, REPORT_NOTE, "%s", error->message);
    error_destroy(error);
    return NULL;
}

struct error *read_inputs(struct loader *loader, const struct profile_request *request,
                          struct profile **profile)
{
    *profile = loader_add_profile(loader, request->keep_samples);
    if (request->baseline)
        *request->baseline = NULL;
    TRY(request->input_count > 1 ? read_sum(loader, request, *profile)
                                 : loader_read_input(loader, request->inputs[0], request, *profile,
                                                     loader_stored_naming(loader)));
    return check_samples(loader, request, *profile);
}
