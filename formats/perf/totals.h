/* What a recording held, and what was lost from it. */
#pragma once

#include "base/common.h"

struct perf_damage {
    bool unfinished;    /* perf did not live to complete the header. */
    bool cut_short;     /* The end is missing. */
    bool features_lost; /* Some of the sections after the records could not be read. */
    uint64_t places;    /* How many stretches of records were stepped over. */
    uint64_t offset;    /* Where the first begins. */
    uint64_t bytes;     /* Their size in all, with whatever the header promised beyond the end. */
};

struct perf_totals {
    uint64_t samples;
    uint64_t first_sample_time, last_sample_time;
    uint64_t lost;            /* Samples and other records that the kernel dropped, each once. */
    uint64_t throttles;       /* How often the kernel paused sampling. */
    uint64_t trace_bytes;     /* Hardware trace, which is skipped. */
    uint64_t unknown_records; /* Of types that are newer than this reader. */
    struct perf_damage damage;
};

static inline bool perf_is_damaged(const struct perf_damage *damage)
{
    return damage->unfinished || damage->cut_short || damage->features_lost || damage->places;
}
