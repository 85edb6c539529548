/* What a recording holds, from its records alone: no other file is opened. Zeroed is empty. */
#pragma once

#include "base/string_pool.h"
#include "formats/perf/reader.h"

struct contained_process {
    uint32_t pid;
    uint32_t order;   /* Of its first appearance: a pid can be used again. */
    const char *name; /* Its last one, or "". */
    uint64_t threads, samples;
};

struct contained_object {
    const char *path;
    struct build_id id;
};

struct contents {
    const struct perf_header *header;
    const struct perf_totals *totals;
    VECTOR(uint64_t) event_samples;             /* For each of the header's events. */
    VECTOR(struct contained_process) processes; /* Most samples first. */
    /* Each file that was mapped as code or has a listed build id, by path. */
    VECTOR(struct contained_object) objects;
    struct string_pool strings;
};

/* Reads to the end. The reader must outlive the contents. */
void contents_read(struct contents *contents, struct perf_reader *reader,
                   const struct reporter *reporter);
void contents_free(struct contents *contents);

static inline uint64_t contents_duration(const struct contents *contents)
{
    return contents->totals->last_sample_time - contents->totals->first_sample_time;
}
