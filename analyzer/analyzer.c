#include "analyzer/analyzer.h"

#include <string.h>

#include "analyzer/events/waits.h"
#include "analyzer/objects/store.h"
#include "analyzer/pipeline.h"
#include "analyzer/transfer.h"
#include "analyzer/unwind/unwind_info.h"

struct analyzer {
    struct object_store *objects;
    struct analyzer_options options;
    struct unwind_info_table unwind_infos;
};

/* One recording on its way into the profile. */
struct analysis {
    const struct analyzer_options *options;
    struct event_choice choice;
    struct machine machine;
    struct collector collector;
    struct waits waits;
    struct trace observed;
};

struct analyzer *analyzer_create(struct object_store *objects,
                                 const struct analyzer_options *options)
{
    struct analyzer *analyzer = NEW(struct analyzer);
    analyzer->objects = objects;
    analyzer->options = *options;
    analyzer->options.threads = options->threads ?: parallel_cores();
    return analyzer;
}

void analyzer_destroy(struct analyzer *analyzer)
{
    if (!analyzer)
        return;
    unwind_info_table_free(&analyzer->unwind_infos);
    free(analyzer);
}

static void analysis_free(struct analysis *analysis)
{
    trace_free(&analysis->observed);
    waits_free(&analysis->waits);
    collector_free(&analysis->collector);
    machine_free(&analysis->machine);
    event_choice_free(&analysis->choice);
}

static void collect(void *context, const struct trace_batch *batch, struct stack_codes *codes)
{
    struct analysis *analysis = context;
    const struct analysis_observer *observer = analysis->options->observer;
    bool has_waits = event_choice_needs_switches(&analysis->choice);
    const struct profile_entry *entries = collector_add_stacks(&analysis->collector, batch, codes);
    for (size_t i = 0; i < batch->traces.count; i++) {
        const struct batched_trace *trace = &batch->traces.items[i];
        const struct sample_facts *facts = &trace->facts;
        if (observer && sample_has_stack(facts)) {
            struct trace_view whole = trace_batch_whole(batch, trace, &analysis->observed);
            observer->sample(observer->context, facts, &whole);
        }
        if (facts->use == USE_EVIDENCE)
            continue;
        if (has_waits)
            waits_add(&analysis->waits, facts, &entries[i]);
        else
            profile_add_sample(&analysis->collector.sums, &entries[i], facts->time, facts->cpu);
    }
}

static bool has_stack_dumps(const struct perf_header *header)
{
    VECTOR_EACH (event, &header->events)
        if (perf_event_call_graph(*event) == PERF_CALL_GRAPH_DWARF)
            return true;
    return false;
}

static void unwind_all(struct analysis *analysis, struct perf_reader *reader)
{
    const struct analyzer_options *options = analysis->options;
    struct feeder feeder = {.reader = reader,
                            .machine = &analysis->machine,
                            .choice = &analysis->choice,
                            .reporter = options->reporter};
    bool stitches = !options->no_stitch && has_stack_dumps(perf_reader_header(reader));
    analysis->choice.wants_evidence = stitches;
    pipeline_run(&feeder, options->threads, stitches,
                 (struct batch_sink){.take = collect, .context = analysis});
    feeder_free(&feeder);
    waits_end(&analysis->waits);
}

static string_id intern_command(const struct perf_header *header, struct profile *profile)
{
    AUTO_VECTOR VECTOR(char) text = {0};
    VECTOR_EACH (word, &header->command) {
        if (text.count)
            VECTOR_PUSH(&text, ' ');
        VECTOR_APPEND(&text, *word, strlen(*word));
    }
    return text.count ? string_pool_add(&profile->strings, text.items, text.count) : 0;
}

static void add_input(const struct analysis *analysis, const struct input *input,
                      const struct perf_reader *reader, struct profile *profile)
{
    const struct perf_header *header = perf_reader_header(reader);
    const struct perf_totals *totals = perf_reader_totals(reader);
    enum perf_call_graph call_graph = PERF_CALL_GRAPH_NONE;
    for (size_t i = 0; i < analysis->choice.events.count && !call_graph; i++)
        if (event_choice_keeps(&analysis->choice, i) || !totals->samples)
            call_graph = perf_event_call_graph(header->events.items[i]);
    struct profile_input added = {
        .name = profile_intern(profile, input_name(input)),
        .first_time = totals->first_sample_time,
        .last_time = totals->last_sample_time,
        .lost_samples = totals->lost,
        .is_damaged = perf_is_damaged(&totals->damage),
        .is_precise = event_choice_is_precise(&analysis->choice),
        .is_exhaustive = event_choice_is_exhaustive(&analysis->choice),
    };
    added.host = profile_intern(profile, header->host);
    added.arch = profile_intern(profile, header->arch);
    added.kernel = profile_intern(profile, header->kernel_release);
    added.command = intern_command(header, profile);
    added.call_graph = profile_intern(profile, perf_call_graph_name(call_graph));
    VECTOR_PUSH(&profile->inputs, added);
}

static void forget_object(void *unwind_infos, struct object *object)
{
    unwind_info_table_forget(unwind_infos, object);
}

struct error *analyzer_read(struct analyzer *analyzer, struct input *input, struct profile *profile)
{
    const struct analyzer_options *options = &analyzer->options;
    const char *name = input_name(input);
    bool keeps_objects = options->keep_objects || options->observer;
    object_store_begin_input(analyzer->objects, keeps_objects ? NULL : forget_object,
                             &analyzer->unwind_infos);
    CLEANUP(perf_reader_close_cleanup) struct perf_reader *reader = NULL;
    TRY(perf_reader_open(input, options->reporter, &reader));
    const struct perf_header *header = perf_reader_header(reader);

    CLEANUP(analysis_free)
    struct analysis analysis = {
        .options = options,
        .choice = {options, header},
        .machine = {input, header, analyzer->objects, &analyzer->unwind_infos, profile,
                    options->observer},
        .collector.sums.keep_samples = profile->keep_samples,
        .waits.sums = &analysis.collector.sums,
    };
    TRY(error_prefix(event_choice_begin(&analysis.choice), "%s", name));
    unwind_all(&analysis, reader);
    TRY(error_prefix(event_choice_end(&analysis.choice, name), "%s", name));
    waits_warn(&analysis.waits, header, options->reporter, name);

    transfer_to_profile(&analysis.collector, &analysis.choice, profile);
    add_input(&analysis, input, reader, profile);
    if (options->observer)
        options->observer->finished(options->observer->context, reader);
    return NULL;
}
