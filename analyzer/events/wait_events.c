#include "analyzer/events/wait_events.h"

#include "analyzer/events/record_line.h"
#include "formats/event_name.h"

#define WALL_OPTIONS "-e cpu-clock -e context-switches/period=1/ --switch-events"

static bool counts_switches(const struct perf_event *event)
{
    return event->attr.type == PERF_TYPE_SOFTWARE &&
           event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

bool event_misses_switches(const struct perf_event *event)
{
    return counts_switches(event) && event->attr.exclude_kernel;
}

bool event_samples_all(const struct perf_event *event)
{
    return event->is_off_cpu ||
           (!event->attr.freq && event->attr.sample_period == 1 && !event->unit);
}

/* Ranks an event by how many context switches it samples; 0 for none. */
static unsigned merit(const struct perf_event *event)
{
    if (event->is_off_cpu)
        return 4;
    if (!counts_switches(event) && !event_names_share_stem("sched:sched_switch", event->name))
        return 0;
    return event_misses_switches(event) ? 1 : event_samples_all(event) ? 3 : 2;
}

const struct perf_event *source_of_waits(const struct perf_header *header)
{
    const struct perf_event *source = NULL;
    VECTOR_EACH (event, &header->events)
        if (merit(*event) > (source ? merit(source) : 0))
            source = *event;
    return source;
}

bool event_measures_time(const struct perf_event *event)
{
    bool is_counter = event->attr.type != PERF_TYPE_SOFTWARE &&
                      event->attr.type != PERF_TYPE_TRACEPOINT && event->attr.freq &&
                      event->attr.sample_period;
    return !event->is_off_cpu && (event->unit || is_counter);
}

bool recording_follows_switches(const struct perf_header *header)
{
    VECTOR_EACH (event, &header->events)
        if ((*event)->attr.context_switch)
            return true;
    return false;
}

char *wall_record_line(const struct perf_header *header)
{
    bool has_stacks = !header->command.count; /* The placeholder line asks for them. */
    VECTOR_EACH (event, &header->events)
        has_stacks |= perf_event_call_graph(*event) != PERF_CALL_GRAPH_NONE;
    struct record_change change = {
        .removed = OPTIONS("event", "filter", "count", "switch-events", "all-user"),
        .added = has_stacks ? WALL_OPTIONS : WALL_OPTIONS " --call-graph dwarf",
    };
    CLEANUP(writer_free) struct writer line = {0};
    write_record_line(&line, header->command.items, header->command.count, change);
    return mem_strdup(writer_text(&line));
}

struct error *waits_unrecorded(const struct perf_header *header, const char *reason)
{
    AUTO_FREE char *line = wall_record_line(header);
    return error_create(ERROR_NOT_FOUND, "%s; record with: %s", reason, line);
}
