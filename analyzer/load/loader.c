#include "analyzer/load/loader.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/analyzer.h"
#include "analyzer/load/held_messages.h"
#include "analyzer/load/merge.h"
#include "analyzer/load/sum.h"
#include "analyzer/objects/pack/pack.h"
#include "base/in_order.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/profile_append.h"
#include "formats/identify.h"
#include "formats/pprof/reader.h"
#include "formats/svg/reader.h"
#include "formats/text/text.h"

enum {
    /* Each worker holds its own symbols and unwind rules, so memory grows with their number. One
     * recording keeps about four threads busy, and so these serve some thirty cores. */
    MAX_INPUT_WORKERS = 8
};

struct loader {
    struct loader_options options;
    const struct reporter *reporter;
    struct loader *parent; /* For a worker: the loader of the whole sum. */
    unsigned worker_count;
    pthread_mutex_t store_lock; /* Workers make their parent's store. */
    struct object_store *store;
    struct analyzer *analyzer;
    VECTOR(struct profile *) profiles;
    struct writer stored_naming;
    bool has_analyzed;
};

struct loader *loader_create(const struct loader_options *options)
{
    struct loader *loader = NEW(struct loader);
    loader->options = *options;
    pthread_mutex_init(&loader->store_lock, NULL);
    loader->reporter = options->reading->reporter;
    return loader;
}

void loader_destroy(struct loader *loader)
{
    if (!loader)
        return;
    VECTOR_EACH (profile, &loader->profiles) {
        profile_free(*profile);
        free(*profile);
    }
    VECTOR_FREE(&loader->profiles);
    analyzer_destroy_cleanup(&loader->analyzer);
    object_store_destroy(loader->store);
    pthread_mutex_destroy(&loader->store_lock);
    writer_free(&loader->stored_naming);
    free(loader);
}

struct error *loader_object_store(struct loader *loader, struct object_store **store)
{
    SCOPED_LOCK(&loader->store_lock);
    if (!loader->store && loader->parent) {
        struct object_store *shared;
        TRY(loader_object_store(loader->parent, &shared));
        loader->store = object_store_create_child(shared, loader->reporter, loader->worker_count);
    } else if (!loader->store) {
        TRY(object_store_create(&loader->options.files, &loader->store));
    }
    *store = loader->store;
    return NULL;
}

bool loader_has_analyzed(const struct loader *loader)
{
    return loader->has_analyzed;
}

const char *loader_stored_naming(struct loader *loader)
{
    return writer_text(&loader->stored_naming);
}

static struct error *add_advice(struct error *error, const char *advice)
{
    if (!error || !advice)
        return error;
    struct error *advised = error_create(error->kind, "%s; %s", error->message, advice);
    error_destroy(error);
    return advised;
}

/* Puts the recording that an archive holds in the archive's place. */
static struct error *enter_archive(struct loader *loader, struct input **input,
                                   struct identity *identity)
{
    struct object_store *store;
    TRY(loader_object_store(loader, &store));
    CLEANUP(input_close_cleanup) struct input *archive = TAKE(*input);
    struct archive_contents *files;
    TRY(pack_read(archive, input, &files));
    object_store_use_archive(store, files);
    *identity = identify_input(input_peek(*input));
    return NULL;
}

/* Every input of every command is opened here. */
static struct error *open_input(struct loader *loader, const char *name, struct input **input,
                                struct identity *identity)
{
    TRY(add_advice(input_open(name, input), loader->options.open_advice));
    *identity = identify_input(input_peek(*input));
    if (loader->store)
        object_store_use_archive(loader->store, NULL);
    return identity->kind == INPUT_TAR ? enter_archive(loader, input, identity) : NULL;
}

static struct error *refuse(const struct input *input, struct identity identity, const char *wanted)
{
    return add_advice(error_create(ERROR_UNSUPPORTED, "%s: this is %s, not %s", input_name(input),
                                   identity.description, wanted),
                      identity.advice);
}

static struct error *require_recording(const struct input *input, struct identity identity,
                                       const char *needed_by)
{
    if (identity.kind == INPUT_RECORDING)
        return NULL;
    AUTO_FREE char *wanted = mem_format("the perf.data recording that %s needs", needed_by);
    return refuse(input, identity, wanted);
}

struct error *loader_open_recording(struct loader *loader, const char *name, const char *needed_by,
                                    struct input **input)
{
    CLEANUP(input_close_cleanup) struct input *opened = NULL;
    struct identity identity;
    TRY(open_input(loader, name, &opened, &identity));
    TRY(require_recording(opened, identity, needed_by));
    *input = TAKE(opened);
    return NULL;
}

static struct error *analyze(struct loader *loader, struct input *input, struct profile *profile)
{
    if (!loader->analyzer) {
        struct object_store *store;
        TRY(loader_object_store(loader, &store));
        loader->analyzer = analyzer_create(store, loader->options.reading);
    }
    loader->has_analyzed = true;
    return analyzer_read(loader->analyzer, input, profile);
}

/* loader_analyze() does not prefetch, since which files are then looked for depends on timing. */
static struct error *read_recording(struct loader *loader, struct input *input,
                                    struct profile *profile)
{
    const struct analyzer_options *reading = loader->options.reading;
    struct object_store *store;
    TRY(loader_object_store(loader, &store));
    object_store_start_prefetching(
        store, (struct prefetch_options){.threads = reading->threads ?: parallel_cores(),
                                         .inlines = !reading->no_inline,
                                         .lines = reading->lines});
    struct error *error = analyze(loader, input, profile);
    object_store_stop_prefetching(store);
    return error;
}

static struct profile *add_profile(struct loader *loader, bool keep_samples)
{
    struct profile *profile = NEW(struct profile);
    profile->keep_samples = keep_samples;
    VECTOR_PUSH(&loader->profiles, profile);
    return profile;
}

struct error *loader_analyze(struct loader *loader, struct input *input, struct profile **profile)
{
    *profile = add_profile(loader, false);
    return analyze(loader, input, *profile);
}

/* An SVG holds its stacks as a tree, in which no reader sees a whole stack. */
static struct error *check_depth(const struct input *input, const struct profile *profile,
                                 stack_id first)
{
    size_t size = stack_tree_size(&profile->stacks);
    if (size - first <= MAX_STACK_DEPTH)
        return NULL;
    AUTO_FREE uint32_t *depths = NEW_ARRAY(uint32_t, size);
    for (stack_id id = 1; id < size; id++) {
        depths[id] = depths[stack_tree_node(&profile->stacks, id).caller] + 1;
        if (depths[id] > MAX_STACK_DEPTH)
            return error_create(ERROR_UNSUPPORTED, "%s: " TOO_DEEP, input_name(input));
    }
    return NULL;
}

/* For the inputs whose frames have their names already. */
static struct error *read_named(struct loader *loader, struct input *input, enum input_kind kind,
                                const struct profile_request *request, struct profile *profile)
{
    struct profile **baseline = request->input_count == 1 ? request->baseline : NULL;
    const struct analyzer_options *reading = loader->options.reading;
    struct text_options options = {
        .event = reading->event,
        .keep_other_events = reading->keep_other_events,
        .count_samples = reading->weight == WEIGHT_SAMPLES,
        .no_inline = reading->no_inline,
        .lines = reading->lines,
        .symbol_versions = reading->symbol_versions,
        .signatures = reading->signatures,
        .keep_java_prefix = request->keep_java_prefix,
        .first_column = baseline ? add_profile(loader, profile->keep_samples) : NULL,
        .reporter = loader->reporter,
    };
    stack_id first = stack_tree_size(&profile->stacks);
    if (kind == INPUT_MARKUP)
        TRY(svg_read(input, &options, profile, &loader->stored_naming));
    else if (kind == INPUT_PPROF)
        TRY(pprof_read(input, &options, profile));
    else
        TRY(text_read(input, &options, profile));
    TRY(check_depth(input, profile, first));
    if (baseline && options.first_column->inputs.count)
        *baseline = options.first_column;
    return NULL;
}

static struct error *read_input(struct loader *loader, const char *name,
                                const struct profile_request *request, struct profile *profile)
{
    CLEANUP(input_close_cleanup) struct input *input = NULL;
    struct identity identity;
    TRY(open_input(loader, name, &input, &identity));
    if (request->recording_needed_by)
        TRY(require_recording(input, identity, request->recording_needed_by));
    enum weight_kind weight = loader->options.reading->weight;
    if (weight == WEIGHT_OFF_CPU || weight == WEIGHT_WALL)
        TRY(require_recording(input, identity, "this --weight"));
    switch (identity.kind) {
    case INPUT_RECORDING:
        return read_recording(loader, input, profile);
    case INPUT_TEXT:
    case INPUT_MARKUP:
    case INPUT_PPROF:
        return read_named(loader, input, identity.kind, request, profile);
    default:
        return refuse(input, identity, "a perf.data recording or another input that reflame reads");
    }
}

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
    struct analyzer_options reading;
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
        struct loader_options options = summing->loader->options;
        worker->reading = *options.reading;
        options.reading = &worker->reading;
        options.files.reporter = worker->reading.reporter = &worker->messages.reporter;
        worker->loader = loader_create(&options);
        worker->loader->parent = summing->loader;
        worker->loader->worker_count = summing->worker_count;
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
    struct writer earlier_naming = loader->stored_naming;
    loader->stored_naming = (struct writer){0};
    if (is_empty_file(name))
        report(loader->reporter, REPORT_WARNING, "%s: it is empty, and adds nothing", name);
    else
        partial->error = read_input(loader, name, summing->request, &partial->profile);
    partial->stored_naming = loader->stored_naming;
    loader->stored_naming = earlier_naming;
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
    report_progress(loader->reporter, "Reading inputs", summing->added,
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
    write_block(&loader->stored_naming, written_bytes(&partial->stored_naming));
    sum_begin_input(sum);
    profile_append(sum->profile, &partial->profile);
    return sum_end_input(sum);
}

static bool add_partial(void *context, void *item)
{
    struct summing *summing = context;
    struct loader *loader = summing->loader;
    AUTO_FREE struct partial_sum *partial = item;
    report_held(summing->error ? NULL : loader->reporter, &partial->messages,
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
    const struct analyzer_options *reading = loader->options.reading;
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
        loader->has_analyzed |= workers[i].loader->has_analyzed;
        loader_destroy(workers[i].loader);
        message_list late = message_holder_take(&workers[i].messages);
        report_held(loader->reporter, &late, &summing.shown_messages);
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
    const struct analyzer_options *reading = loader->options.reading;
    bool one_event = !reading->event || strcmp(reading->event, "all") != 0;
    struct sum sum = {
        .profile = profile,
        .needs_one_event = one_event && reading->weight == WEIGHT_PERIOD,
    };
    TRY(read_side_by_side(loader, request, &sum));
    if (one_event)
        sum_merge_events(profile);
    if (sum.has_named && sum.has_unnamed)
        report(loader->reporter, REPORT_NOTE,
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
    report(loader->reporter, REPORT_NOTE, "%s", error->message);
    error_destroy(error);
    return NULL;
}

struct error *loader_read(struct loader *loader, const struct profile_request *request,
                          struct profile **profile)
{
    *profile = add_profile(loader, request->keep_samples);
    if (request->baseline)
        *request->baseline = NULL;
    TRY(request->input_count > 1 ? read_sum(loader, request, *profile)
                                 : read_input(loader, request->inputs[0], request, *profile));
    return check_samples(loader, request, *profile);
}
