/* The `perf record` lines of a fix: the user's own, with another way to take stacks or another
 * rate. Options such as --call-graph and -F lose against an event's own terms, so those are taken
 * out. */
#pragma once

#include "analyzer/doctor/advice_text.h"

/* `mode` is a value of --call-graph. An event that only served stitching is left out. */
void fix_call_graph(struct advice *advice, const char *mode);

/* The same with dumps of this size, compressed. */
void fix_compressed(struct advice *advice, uint32_t size);

/* With dumps of `size` bytes for the user's events, and a timer that adds a few of `large_size`. */
void fix_paired(struct advice *advice, uint32_t size, uint32_t large_size, unsigned large_rate);
/* How often that timer can sample while the recording grows by no more than three quarters. */
unsigned affordable_rate(const struct advice *advice, uint32_t large_size);
/* Samples of the shown event for each second of a thread's time on a CPU. */
uint64_t sampling_rate(const struct advice *advice);

void fix_frequency(struct advice *advice, uint64_t frequency);

/* With a flag for the recorded program if that is `program`, a pattern for its base name, and
 * otherwise with a variable in its environment. Either may be NULL. */
void fix_program(struct advice *advice, const char *program, const char *flag, const char *variable,
                 const char *perf_option);

/* The event whose large dumps only served stitching, or NULL. */
const struct recorded_event *large_dump_event(const struct advice *advice);
/* Whether a word of the recorded command line holds this text. */
bool command_mentions(const struct advice *advice, const char *text);
bool was_recorded_with(const struct advice *advice, const char *mode);
