#include "analyzer/doctor/examination.h"

enum {
    SIGHTINGS_KEPT = 16
};

static void see_sample(void *context, const struct sample_facts *facts,
                       const struct trace_view *trace)
{
    struct examination *examination = context;
    if (examination->choice && facts->choice != examination->choice) {
        examination->samples = 0;
        stack_use_free(&examination->stack_use);
    }
    examination->choice = facts->choice;
    stack_use_add(&examination->stack_use, facts, trace);
    if (++examination->samples != examination->wanted_sample)
        return;
    examination->sample = *facts;
    trace_copy(&examination->trace, trace);
}

static void see_mapping(void *context, const struct mapping *mapping)
{
    struct examination *examination = context;
    if (!examination->wanted_address || examination->sightings.count == SIGHTINGS_KEPT ||
        !range_contains(mapping->range, examination->wanted_address))
        return;
    VECTOR_PUSH(&examination->sightings,
                (struct sighting){mapping->info, mapping->start, mapping->length, mapping->offset});
}

static void see_end(void *context, const struct perf_reader *reader)
{
    struct examination *examination = context;
    const struct perf_header *header = perf_reader_header(reader);
    VECTOR_EACH (word, &header->command)
        VECTOR_PUSH(&examination->command, arena_strdup(&examination->arena, *word));
    examination->kernel_release = arena_strdup(&examination->arena, header->kernel_release ?: "");
    examination->totals = *perf_reader_totals(reader);
}

const struct analysis_observer *examination_observer(struct examination *examination)
{
    examination->observer =
        (struct analysis_observer){see_sample, see_mapping, see_end, examination};
    return &examination->observer;
}

void examination_free(struct examination *examination)
{
    stack_use_free(&examination->stack_use);
    trace_free(&examination->trace);
    VECTOR_FREE(&examination->sightings);
    VECTOR_FREE(&examination->command);
    arena_free(&examination->arena);
}
