#include "formats/perf/counters.h"

#include "formats/perf/layout.h"
#include "formats/perf/sample.h"

struct reading {
    const struct perf_event *event;
    uint64_t key, value;
};

/* A value can step back when a deferred call chain made its sample late. What it counted has then
 * gone to a later sample already. */
static void add_reading(struct perf_counters *counters, struct reading reading)
{
    uint64_t *last = &map_insert(&counters->last_values, reading.key)->number;
    uint64_t difference = reading.value > *last ? reading.value - *last : 0;
    *last += difference;
    VECTOR_PUSH(&counters->counts, (struct perf_count){reading.event, difference});
}

void perf_counters_update(struct perf_counters *counters, const struct perf_reader *reader,
                          const struct perf_record *record)
{
    struct perf_sample sample;
    perf_sample_parse(record, &sample);
    counters->counts.count = 0;
    if (!sample.counters.count)
        return;

    const struct perf_attr *attr = &record->event->attr;
    uint64_t format = attr->read_format;
    bool grouped = format & PERF_FORMAT_GROUP, has_ids = format & PERF_FORMAT_ID;
    size_t times =
        perf_count_bits(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    size_t each = 1 + perf_count_bits(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
    size_t members = grouped ? (sample.counters.count - 1 - times) / each : 1;
    const struct perf_header *header = perf_reader_header(reader);

    for (size_t i = 0; i < members; i++) {
        size_t value_at = grouped ? 1 + times + i * each : 0;
        struct reading reading = {.value = perf_word(sample.counters, value_at)};
        if (has_ids) {
            reading.key = perf_word(sample.counters, grouped ? value_at + 1 : 1 + times);
            reading.event = perf_reader_event_by_id(reader, reading.key);
        } else {
            reading.key = hash_combine(hash_u64(record->event->index + i), sample.cpu);
        }
        /* Members follow their leader in the list of events. */
        if (!reading.event && record->event->index + i < header->events.count)
            reading.event = header->events.items[record->event->index + i];
        /* An inherited counter reports each thread's own count under one id. */
        if (attr->inherit)
            reading.key = hash_combine(reading.key, sample.tid);
        if (reading.event)
            add_reading(counters, reading);
    }
}

void perf_counters_free(struct perf_counters *counters)
{
    map_free(&counters->last_values);
    VECTOR_FREE(&counters->counts);
}
