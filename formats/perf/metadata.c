#include "formats/perf/metadata.h"

#include "base/text.h"

/* An event's name until it is finalized, if the recording has given none. */
static const char unnamed[] = "";

void perf_metadata_free(struct perf_metadata *metadata)
{
    VECTOR_FREE(&metadata->header.command);
    VECTOR_FREE(&metadata->header.events);
    VECTOR_FREE(&metadata->header.build_ids);
    map_free(&metadata->events_by_id);
    map_free(&metadata->tracepoint_names);
    arena_free(&metadata->arena);
}

struct error *perf_metadata_add_event(struct perf_metadata *metadata, struct bytes attr,
                                      struct bytes ids)
{
    struct perf_header *header = &metadata->header;
    if (header->events.count >= PERF_EVENTS_MAX)
        return error_create(ERROR_UNSUPPORTED, "it has more events than the limit of %d",
                            PERF_EVENTS_MAX);
    metadata->id_count += ids.size / 8;
    if (metadata->id_count > PERF_IDS_MAX)
        return error_create(ERROR_UNSUPPORTED, "it has more counters than the limit of %d",
                            PERF_IDS_MAX);

    struct perf_event *event = ARENA_NEW(&metadata->arena, struct perf_event);
    event->index = header->events.count;
    event->big_endian = header->big_endian;
    event->attr = perf_attr_decode(attr, header->big_endian);
    event->branch_counters = event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_COUNTERS;
    event->name = event->family = unnamed;
    VECTOR_PUSH(&header->events, event);
    for (struct cursor list = cursor_over(ids, header->big_endian); cursor_left(&list) >= 8;)
        map_insert(&metadata->events_by_id, cursor_u64(&list))->pointer = event;
    return NULL;
}

const char *perf_metadata_string(struct perf_metadata *metadata, struct bytes bytes)
{
    const char *text = (const char *)bytes.data;
    size_t length = bytes.size ? strnlen(text, bytes.size) : 0;
    return length ? arena_strndup(&metadata->arena, text, length) : NULL;
}

void perf_metadata_name_event(struct perf_metadata *metadata, struct perf_event *event,
                              const char *name)
{
    if (event && name && event->index >= metadata->finalized)
        event->name = name;
}

static bool is_software(const struct perf_attr *attr, uint64_t config)
{
    return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

static void finalize_event(struct perf_metadata *metadata, struct perf_event *event)
{
    static const char off_cpu[] = "offcpu-time";
    const struct perf_attr *attr = &event->attr;
    union map_value *tracepoint = map_find(&metadata->tracepoint_names, attr->config);
    if (event->name == unnamed && attr->type == PERF_TYPE_TRACEPOINT && tracepoint)
        event->name = tracepoint->pointer;
    if (event->name == unnamed)
        event->name = perf_name_from_attr(attr, &metadata->arena);
    event->family = perf_event_family(event, &metadata->arena);
    event->is_dummy = is_software(attr, PERF_COUNT_SW_DUMMY);
    event->is_off_cpu =
        is_software(attr, PERF_COUNT_SW_BPF_OUTPUT) && text_starts_with(event->name, off_cpu);
    if (event->is_off_cpu || is_software(attr, PERF_COUNT_SW_CPU_CLOCK) ||
        is_software(attr, PERF_COUNT_SW_TASK_CLOCK))
        event->unit = "ns";
    if (attr->use_clockid && !metadata->header.has_clockid) {
        metadata->header.has_clockid = true;
        metadata->header.clockid = attr->clockid;
    }
}

void perf_metadata_finalize(struct perf_metadata *metadata)
{
    while (metadata->finalized < metadata->header.events.count)
        finalize_event(metadata, metadata->header.events.items[metadata->finalized++]);
}

bool perf_metadata_identify(const struct perf_metadata *metadata, struct perf_record *record)
{
    bool big_endian = metadata->header.big_endian, known = true;
    record->event = metadata->header.events.items[0];
    /* perf sees to it that the id lies at the same place for all events. */
    if (metadata->header.events.count > 1 && metadata->id_count) {
        const struct perf_attr *first = &record->event->attr;
        const uint8_t *at = first->sample_type & PERF_SAMPLE_IDENTIFIER
                                ? perf_record_field(record, first, PERF_SAMPLE_IDENTIFIER)
                                : perf_record_field(record, first, PERF_SAMPLE_ID);
        uint64_t id = at ? load_u64(at, big_endian) : 0;
        const struct perf_event *named = at ? perf_metadata_event(metadata, id) : NULL;
        known = named || !id;
        if (named)
            record->event = named;
    }
    const uint8_t *at = perf_record_field(record, &record->event->attr, PERF_SAMPLE_TIME);
    uint64_t time = at ? load_u64(at, big_endian) : 0;
    record->time = time == UINT64_MAX ? 0 : time;
    return known;
}
