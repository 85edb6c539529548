#include "analyzer/doctor/observations.h"

#include "analyzer/objects/object.h"
#include "analyzer/unwind/unwind_info.h"

/* Every process of a fork has the same mapping, so a few are enough. */
enum {
    MAX_ADDRESS_MAPPINGS = 16
};

static void note_generated_code(struct observations *observations, const struct sample_facts *facts,
                                const struct trace_view *trace)
{
    for (size_t i = 0; facts->program && i < trace->count; i++) {
        const struct site *site = trace->frames[i].site;
        if (!site || site->info->object->kind != OBJECT_JIT)
            continue;
        map_insert(&observations->jit_programs, site->info->object->index)->pointer =
            facts->program->object;
        return;
    }
}

static void see_sample(void *context, const struct sample_facts *facts,
                       const struct trace_view *trace)
{
    struct observations *observations = context;
    if (facts->use == USE_EVIDENCE) {
        stack_use_add_evidence(&observations->stack_use, facts, trace);
        return;
    }
    if (observations->choice && facts->choice != observations->choice) {
        observations->samples = 0;
        stack_use_free(&observations->stack_use);
    }
    observations->choice = facts->choice;
    observations->event = facts->event;
    note_generated_code(observations, facts, trace);
    stack_use_add(&observations->stack_use, facts, trace);
    if (++observations->samples != observations->wanted_sample)
        return;
    observations->sample = *facts;
    trace_copy(&observations->trace, trace);
}

static void see_mapping(void *context, const struct mapping *mapping)
{
    struct observations *observations = context;
    if (!observations->wanted_address ||
        observations->address_mappings.count == MAX_ADDRESS_MAPPINGS ||
        !range_contains(mapping->range, observations->wanted_address))
        return;
    VECTOR_PUSH(&observations->address_mappings,
                (struct address_mapping){.info = mapping->info,
                                         .start = mapping->start,
                                         .length = mapping->length,
                                         .offset = mapping->offset});
}

static void see_end(void *context, const struct perf_reader *reader)
{
    struct observations *observations = context;
    const struct perf_header *header = perf_reader_header(reader);
    VECTOR_EACH (word, &header->command)
        VECTOR_PUSH(&observations->command, arena_strdup(&observations->arena, *word));
    VECTOR_EACH (event, &header->events)
        VECTOR_PUSH(&observations->events,
                    (struct recorded_event){
                        .name = arena_strdup(&observations->arena, (*event)->name),
                        .family = arena_strdup(&observations->arena, (*event)->family),
                        .attr = (*event)->attr,
                        .is_implicit = (*event)->is_dummy || (*event)->is_off_cpu,
                    });
    observations->kernel_release = arena_strdup(&observations->arena, header->kernel_release ?: "");
    observations->totals = *perf_reader_totals(reader);
}

const struct recorded_event *shown_event(const struct observations *observations)
{
    static const struct recorded_event none = {.name = "cpu-clock", .family = "cpu-clock"};
    return observations->event < observations->events.count
               ? &observations->events.items[observations->event]
               : &none;
}

const struct analysis_observer *observations_observer(struct observations *observations)
{
    observations->observer = (struct analysis_observer){
        .sample = see_sample,
        .mapping = see_mapping,
        .finished = see_end,
        .context = observations,
    };
    return &observations->observer;
}

void observations_free(struct observations *observations)
{
    stack_use_free(&observations->stack_use);
    trace_free(&observations->trace);
    VECTOR_FREE(&observations->address_mappings);
    VECTOR_FREE(&observations->command);
    VECTOR_FREE(&observations->events);
    map_free(&observations->jit_programs);
    arena_free(&observations->arena);
}
