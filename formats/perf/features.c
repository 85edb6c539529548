#include "formats/perf/features.h"

#include "formats/perf/tracing_data.h"
#include "formats/text/span.h"

enum {
    BUILD_ID_FIELD_SIZE = 24,
    EVENT_TYPE_NAME_SIZE = 64,
    EVENT_UPDATE_NAME = 2,
};

static const char *take_string(struct perf_metadata *metadata, struct cursor *cursor)
{
    return perf_metadata_string(metadata, cursor_bytes(cursor, cursor_u32(cursor)));
}

static const char *take_rest(struct perf_metadata *metadata, struct cursor *cursor)
{
    return perf_metadata_string(metadata, cursor_bytes(cursor, cursor_left(cursor)));
}

static void read_build_id(struct perf_metadata *metadata, struct cursor *body, uint16_t misc)
{
    cursor_skip(body, 4); /* The machine: the host, or a guest's pid. */
    struct bytes field = cursor_bytes(body, BUILD_ID_FIELD_SIZE);
    const char *path = take_rest(metadata, body);
    if (!field.data || !path)
        return;
    field.size = misc & PERF_RECORD_MISC_BUILD_ID_SIZE
                     ? min_u64(field.data[BUILD_ID_MAX], BUILD_ID_MAX)
                     : BUILD_ID_MAX;
    struct perf_build_id entry = {.path = path,
                                  .id = build_id_from_bytes(field),
                                  .cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK};
    VECTOR_PUSH(&metadata->header.build_ids, entry);
}

static void read_build_ids(struct perf_metadata *metadata, struct cursor *cursor)
{
    while (cursor_left(cursor)) {
        cursor_skip(cursor, 4);
        uint16_t misc = cursor_u16(cursor);
        uint64_t size = cursor_u16(cursor);
        struct cursor body = cursor_split(cursor, size - PERF_RECORD_HEADER_SIZE);
        read_build_id(metadata, &body, misc);
        if (body.failed)
            cursor_fail(cursor);
    }
}

static void read_command(struct perf_metadata *metadata, struct cursor *cursor)
{
    metadata->header.command.count = 0;
    for (uint32_t left = cursor_u32(cursor); left && !cursor->failed; left--) {
        const char *word = take_string(metadata, cursor);
        if (!cursor->failed)
            VECTOR_PUSH(&metadata->header.command, word ? word : "");
    }
}

static void read_event_names(struct perf_metadata *metadata, struct cursor *cursor)
{
    uint32_t count = cursor_u32(cursor), attr_size = cursor_u32(cursor);
    for (uint32_t i = 0; i < count && !cursor->failed; i++) {
        cursor_skip(cursor, attr_size);
        uint32_t id_count = cursor_u32(cursor);
        const char *name = take_string(metadata, cursor);
        struct cursor ids = cursor_split(cursor, 8 * (uint64_t)id_count);
        struct perf_event *event =
            id_count ? perf_metadata_event(metadata, cursor_u64(&ids)) : NULL;
        if (!event && count == metadata->header.events.count)
            event = metadata->header.events.items[i];
        perf_metadata_name_event(metadata, event, name);
    }
}

/* If one member of a group asks for branch counters, the samples of all have them. */
static void share_branch_counters(struct perf_event **members, size_t count)
{
    bool any = false;
    for (size_t i = 0; i < count; i++)
        any |= members[i]->branch_counters;
    for (size_t i = 0; i < count; i++)
        members[i]->branch_counters = any;
}

static void read_groups(struct perf_metadata *metadata, struct cursor *cursor)
{
    uint64_t next = metadata->finalized;
    for (uint32_t left = cursor_u32(cursor); left && !cursor->failed; left--) {
        cursor_skip(cursor, cursor_u32(cursor)); /* The name. */
        uint64_t leader = cursor_u32(cursor), count = cursor_u32(cursor);
        if (!count || leader < next || leader + count > metadata->header.events.count)
            continue;
        share_branch_counters(metadata->header.events.items + leader, count);
        next = leader + count;
    }
}

static void read_clock(struct perf_header *header, struct cursor *cursor)
{
    cursor_skip(cursor, 4); /* version */
    header->clockid = (int32_t)cursor_u32(cursor);
    cursor_skip(cursor, 16); /* one moment, in wall time and in that clock */
    header->has_clockid = !cursor->failed;
}

/* The value of "event_type_info" has a line "NAME,TYPE,CONFIG" for each event. */
static void read_simpleperf_event_names(struct perf_metadata *metadata, const char *lines)
{
    for (struct span rest = span_of(lines); !span_is_empty(rest);) {
        struct span line = {rest.start, span_find(rest, "\n") ?: rest.end};
        rest.start = line.end;
        span_take_prefix(&rest, "\n");
        const char *comma = span_find(line, ",");
        struct span numbers = {comma ?: line.end, line.end};
        uint64_t config;
        if (span_take_prefix(&numbers, ",2,") && span_to_decimal(numbers, &config))
            map_insert(&metadata->tracepoint_names, config)->pointer =
                arena_strndup(&metadata->arena, line.start, comma - line.start);
    }
}

/* Terminated keys and values, in turn. */
static void read_simpleperf_meta_info(struct perf_metadata *metadata, struct cursor cursor)
{
    while (cursor_left(&cursor)) {
        const char *key = cursor_string(&cursor), *value = cursor_string(&cursor);
        if (strcmp(key, "event_type_info") == 0)
            read_simpleperf_event_names(metadata, value);
    }
}

bool perf_read_feature(struct perf_metadata *metadata, uint64_t feature, struct bytes section)
{
    struct perf_header *header = &metadata->header;
    struct cursor cursor = cursor_over(section, header->big_endian);
    switch (feature) {
    case PERF_FEATURE_TRACING_DATA:
        perf_read_tracing_data(metadata, section);
        break;
    case PERF_FEATURE_BUILD_ID:
        read_build_ids(metadata, &cursor);
        break;
    case PERF_FEATURE_HOSTNAME:
        header->host = take_string(metadata, &cursor);
        break;
    case PERF_FEATURE_OSRELEASE:
        header->kernel_release = take_string(metadata, &cursor);
        break;
    case PERF_FEATURE_VERSION:
        header->perf_version = take_string(metadata, &cursor);
        break;
    case PERF_FEATURE_ARCH:
        header->arch = take_string(metadata, &cursor);
        break;
    case PERF_FEATURE_NRCPUS:
        /* Available and online, in an order that has changed. */
        header->cpus = cursor_u32(&cursor);
        header->cpus = min_u64(header->cpus, cursor_u32(&cursor));
        break;
    case PERF_FEATURE_CPUDESC:
        header->cpu_description = take_string(metadata, &cursor);
        break;
    case PERF_FEATURE_TOTAL_MEM:
        header->memory_bytes = cursor_u64(&cursor) * 1024;
        break;
    case PERF_FEATURE_CMDLINE:
        read_command(metadata, &cursor);
        break;
    case PERF_FEATURE_EVENT_DESC:
        read_event_names(metadata, &cursor);
        break;
    case PERF_FEATURE_GROUP_DESC:
        read_groups(metadata, &cursor);
        break;
    case PERF_FEATURE_STAT:
        header->counts_only = true;
        break;
    case PERF_FEATURE_SAMPLE_TIME:
        header->first_sample_time = cursor_u64(&cursor);
        header->last_sample_time = cursor_u64(&cursor);
        break;
    case PERF_FEATURE_DIR_FORMAT:
        metadata->has_data_files = cursor_u64(&cursor) > 0;
        break;
    case PERF_FEATURE_COMPRESSED:
        cursor_skip(&cursor, 4);                        /* version */
        header->compressed |= cursor_u32(&cursor) != 0; /* `perf stat` writes the method 0. */
        cursor_skip(&cursor, 4 + 4);                    /* level, ratio */
        metadata->buffer_size = cursor_u32(&cursor);
        break;
    case PERF_FEATURE_CLOCK_DATA:
        read_clock(header, &cursor);
        break;
    case SIMPLEPERF_FEATURE_META_INFO:
        read_simpleperf_meta_info(metadata, cursor);
        break;
    default:
        break;
    }
    /* perf writes an empty section for what it could not find out. */
    return !cursor.failed || !section.size;
}

void perf_read_event_types(struct perf_metadata *metadata, struct bytes section)
{
    struct cursor cursor = cursor_over(section, metadata->header.big_endian);
    while (cursor_left(&cursor) > 8) {
        uint64_t config = cursor_u64(&cursor);
        size_t size = min_u64(cursor_left(&cursor), EVENT_TYPE_NAME_SIZE);
        const char *name = perf_metadata_string(metadata, cursor_bytes(&cursor, size));
        if (name)
            map_insert(&metadata->tracepoint_names, config)->pointer = (void *)name;
    }
}

void perf_read_event_ids(struct perf_metadata *metadata, struct cursor body)
{
    for (uint64_t left = cursor_u64(&body); left && metadata->id_count < PERF_IDS_MAX; left--) {
        uint64_t index = cursor_u64(&body), id = cursor_u64(&body);
        if (body.failed || index >= metadata->header.events.count)
            return;
        union map_value *event = map_insert(&metadata->events_by_id, id);
        metadata->id_count += !event->pointer;
        event->pointer = event->pointer ?: metadata->header.events.items[index];
    }
}

static void read_event_update(struct perf_metadata *metadata, struct cursor *cursor)
{
    uint64_t kind = cursor_u64(cursor), id = cursor_u64(cursor);
    struct perf_event *event = perf_metadata_event(metadata, id);
    if (kind == EVENT_UPDATE_NAME)
        perf_metadata_name_event(metadata, event, take_rest(metadata, cursor));
}

struct error *perf_read_description(struct perf_metadata *metadata,
                                    const struct perf_record *record)
{
    struct bytes body = {record->body, record->size};
    struct cursor cursor = cursor_over(body, metadata->header.big_endian);
    switch (record->type) {
    case PERF_RECORD_HEADER_ATTR: {
        struct bytes attr = cursor_bytes(&cursor, perf_attr_size(body, cursor.big_endian));
        if (!cursor.failed)
            TRY(perf_metadata_add_event(metadata, attr,
                                        cursor_bytes(&cursor, cursor_left(&cursor))));
        break;
    }
    case PERF_RECORD_HEADER_FEATURE: {
        uint64_t feature = cursor_u64(&cursor);
        /* An empty one ends the list, under a number that a later perf gives a meaning. */
        if (cursor_left(&cursor) &&
            !perf_read_feature(metadata, feature, cursor_bytes(&cursor, cursor_left(&cursor))))
            cursor_fail(&cursor);
        break;
    }
    case PERF_RECORD_HEADER_EVENT_TYPE:
        perf_read_event_types(metadata, body);
        break;
    case PERF_RECORD_HEADER_BUILD_ID:
        read_build_id(metadata, &cursor, record->misc);
        break;
    case PERF_RECORD_EVENT_UPDATE:
        read_event_update(metadata, &cursor);
        break;
    case PERF_RECORD_STAT_CONFIG:
        metadata->header.counts_only = true;
        break;
    default:
        break;
    }
    return cursor.failed ? error_create(ERROR_CORRUPT, "a description is damaged") : NULL;
}
