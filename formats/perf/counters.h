/* Leader sampling (`-e '{a,b}:S'`): a sample carries the running value of each counter in its
 * group, and stands for what each has counted since the sample before. */
#pragma once

#include "base/hash.h"
#include "formats/perf/reader.h"

struct perf_count {
    const struct perf_event *event;
    uint64_t difference;
};

/* Zeroed is the state at the start of a recording. */
struct perf_counters {
    struct map last_values;
    VECTOR(struct perf_count) counts;
};

static inline bool perf_event_reads_counters(const struct perf_event *event)
{
    return event->attr.sample_type & PERF_SAMPLE_READ;
}

/* Fills counters->counts with the members of the sample's group, leader first, also those whose
 * difference is 0. It stays empty if the record has no values. Call it for every sample whose
 * event reads counters, in the reader's order, and never while another thread uses the reader. */
void perf_counters_update(struct perf_counters *counters, const struct perf_reader *reader,
                          const struct perf_record *record);
void perf_counters_free(struct perf_counters *counters);
