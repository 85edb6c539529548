#pragma once

#include <time.h>

#include "analyzer/arch/arch.h"
#include "base/build_id.h"

/* Where and when a recording was made. Zero means not known. */
struct origin_facts {
    const char *path; /* Of the recording. NULL for stdin. */
    const char *host_name, *kernel_release;
    const struct arch *arch; /* The kernel's. */
    struct build_id kernel_build_id;
    /* No sample is later than this: the recording's modification time. Zero for a pipe. */
    struct timespec written;
    bool monotonic_clock; /* Sample times are CLOCK_MONOTONIC, as those in jitdump files are. */
};
