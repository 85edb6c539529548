/* What a recording says about itself. Strings that were not recorded are NULL. */
#pragma once

#include "base/build_id.h"
#include "base/vector.h"
#include "formats/perf/event.h"

enum perf_mode {
    PERF_MODE_FILE,
    PERF_MODE_PIPE,
    PERF_MODE_DIRECTORY,
};

static inline const char *perf_mode_name(enum perf_mode mode)
{
    return mode == PERF_MODE_FILE ? "file" : mode == PERF_MODE_PIPE ? "pipe" : "directory";
}

struct perf_build_id {
    const char *path;
    struct build_id id;
    enum perf_cpumode cpumode; /* PERF_CPUMODE_KERNEL for the kernel and its modules. */
};

struct perf_header {
    enum perf_mode mode;
    bool big_endian;
    bool compressed;  /* By `perf record -z`. */
    bool counts_only; /* Written by `perf stat record`. */

    const char *arch; /* As `uname -m` prints it. */
    const char *host, *kernel_release, *perf_version, *cpu_description;
    uint32_t cpus;
    uint64_t memory_bytes;
    VECTOR(const char *) command; /* perf's own argv. */

    /* In the records' clock. Both 0 if not recorded. */
    uint64_t first_sample_time, last_sample_time;
    /* The records' clock is perf's own unless `perf record -k` chose one. */
    bool has_clockid;
    int32_t clockid;

    /* A pipe may add to these two lists whenever a record is read. An event, and every string,
     * stays where it is for the life of the reader. There is at least one event. */
    VECTOR(struct perf_event *) events;
    VECTOR(struct perf_build_id) build_ids;
};
