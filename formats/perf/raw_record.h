/* A record whose header is decoded, and whose body is still bytes. */
#pragma once

#include "formats/perf/event.h"

struct perf_record {
    const uint8_t *body;            /* What follows the 8-byte header, at any alignment. */
    const struct perf_event *event; /* Never NULL: the first event if the record names none. */
    uint64_t time;                  /* 0 if it has none, as for what existed before recording. */
    uint32_t size;                  /* Of the body. */
    uint16_t type, misc;
};

static inline enum perf_cpumode perf_record_cpumode(const struct perf_record *record)
{
    return (enum perf_cpumode)(record->misc & PERF_RECORD_MISC_CPUMODE_MASK);
}

static inline bool perf_type_is_simpleperfs(uint32_t type)
{
    return type > SIMPLEPERF_RECORD_START && type < SIMPLEPERF_RECORD_END;
}

/* When `perf record --off-cpu` ends, it writes the sums of short waits under made-up times near
 * the largest there is. The reader hands them out with the time of the last real sample. */
static inline bool perf_is_off_cpu_summary(const struct perf_record *record)
{
    return record->event->is_off_cpu && record->time >= (uint64_t)UINT32_MAX << 32;
}

/* A pid, tid or cpu that was not recorded. It is also the pid of the kernel's own maps. */
#define PERF_UNKNOWN UINT32_MAX
