/* Notes when threads stopped and ran, and when samples were lost, for a profile that keeps its
 * samples. These records have no stacks, so they bypass the pipeline. Zeroed is empty. */
#pragma once

#include "analyzer/process/machine.h"

struct timeline {
    /* Holds the threads, switches and losses until the end of the recording. Adding the threads to
     * the real profile last keeps sampled threads in the order of their first samples. */
    struct profile pending;
};

/* Takes any record that is no sample, after machine_apply(). */
void timeline_add(struct timeline *timeline, struct machine *machine,
                  const struct perf_record *record);
/* Moves all into the profile, and leaves the timeline empty. */
void timeline_finish(struct timeline *timeline, struct profile *profile);
