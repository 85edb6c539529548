#include "tests/support/analysis.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "analyzer/objects/store.h"
#include "formats/input.h"

enum {
    OBJECT_SIZE = 0x1000,
    FIRST_OBJECT = 0xa,
};

static const char *const paths[] = {"/a", "/b", "/c", "/d", "/e", "/f"};

void build_objects(struct perf_builder *perf, uint32_t pid)
{
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        build_mmap(perf, (struct built_at){.tid = pid, .time = 1},
                   (struct perf_mmap){.start = (FIRST_OBJECT + i) * OBJECT_SIZE,
                                      .size = OBJECT_SIZE,
                                      .prot = PROT_READ | PROT_EXEC,
                                      .path = paths[i]});
}

static void keep_message(void *context, enum report_level level, const char *text)
{
    if (level != REPORT_DETAIL)
        write_format(context, "%s\n", text);
}

static void write_sum(struct writer *out, const struct profile *profile, uint32_t event,
                      const char *path)
{
    uint64_t weight = 0;
    VECTOR_EACH (entry, &profile->entries) {
        uint32_t object = profile_leaf(profile, entry->stack)->object;
        if (entry->event == event && object != NO_ID &&
            strcmp(profile_text(profile, profile->objects.items[object].path), path) == 0)
            weight += entry->weight;
    }
    if (weight)
        write_format(out, "%s%s %s %" PRIu64 " %s", out->size ? ", " : "",
                     profile_text(profile, profile->events.items[event].name), path + 1, weight,
                     profile_text(profile, profile->events.items[event].unit));
}

struct error *analyze_into(struct bytes recording, const struct analyzer_options *options,
                           struct profile *profile)
{
    CLEANUP(input_close_cleanup) struct input *input = NULL;
    TRY(input_from_memory("test", recording, &input));
    CLEANUP(object_store_destroy_cleanup) struct object_store *store = NULL;
    TRY(object_store_create(&(struct object_store_options){0}, &store));
    CLEANUP(analyzer_destroy_cleanup) struct analyzer *analyzer = analyzer_create(store, options);
    return analyzer_read(analyzer, input, profile);
}

struct analysis_result analyze_built(struct perf_builder *perf, struct analyzer_options options)
{
    struct analysis_result result = {0};
    struct reporter reporter = {.message = keep_message, .context = &result.messages};
    options.reporter = &reporter;
    CLEANUP(profile_free) struct profile profile = {0};
    CLEANUP(error_destroy_cleanup)
    struct error *error = analyze_into(perf_builder_finish(perf), &options, &profile);
    if (error)
        write_text(&result.sums, error->message);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        for (uint32_t event = 0; event < profile.events.count; event++)
            write_sum(&result.sums, &profile, event, paths[i]);
    return result;
}

void analysis_result_free(struct analysis_result *result)
{
    writer_free(&result->sums);
    writer_free(&result->messages);
}
