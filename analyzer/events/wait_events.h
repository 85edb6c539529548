/* What a recording's events can tell about waiting, and how to record what is lacking. */
#pragma once

#include "base/error.h"
#include "formats/perf/header.h"

/* The event whose samples have the stacks at which threads stop, or NULL. Several may see the same
 * stop, so this is the one that misses the fewest. */
const struct perf_event *source_of_waits(const struct perf_header *header);
/* Whether it is blind to the kernel, where switches happen. */
bool event_misses_switches(const struct perf_event *event);
bool event_samples_all(const struct perf_event *event);
/* Whether each of its samples stands for a known time on the CPU. */
bool event_measures_time(const struct perf_event *event);
/* As with `perf record --switch-events`. */
bool recording_follows_switches(const struct perf_header *header);

/* The user's `perf record` line, changed to record wall time. The caller frees it. */
char *wall_record_line(const struct perf_header *header);
/* An error that gives the reason and that line. */
MUST_USE struct error *waits_unrecorded(const struct perf_header *header, const char *reason);
