/* Keeps some of a profile's samples, by process, thread, processor and time. */
#pragma once

#include "base/error.h"
#include "base/profile.h"

/* Each is the text of its option, or NULL to keep all. A sample must pass every one. */
struct selection {
    const char *pids, *tids, *cpus; /* Numbers and ranges: "1,4-7". */
    const char *comms;              /* Whole thread names, separated by commas. */
    /* "A,B": from A up to, but without, B. Each is empty, seconds from the input's first sample,
     * a percentage of the time to its last, or '@' and a timestamp in seconds. */
    const char *time;
};

/* Finds usage errors, so that they can be reported before any input is read. */
MUST_USE struct error *selection_check(const struct selection *selection);

/* Whether profile.keep_samples must be set before reading. */
bool selection_needs_samples(const struct selection *selection);

/* The times that are selected of an input, on its clock. The selection must have been checked. */
struct range selection_time_range(const struct selection *selection,
                                  const struct profile_input *input);

/* The times from the first to the last sample, in both ways that --time takes them, as a clause for
 * the caller to free. */
char *selection_describe_span(const struct profile *profile);

/* Fails if an input with samples has no times. The error says that `needed_by` needs them. */
MUST_USE struct error *selection_require_times(const struct profile *profile,
                                               const char *needed_by);

/* Removes the other samples, which renumbers the entries and nothing else. It also removes the
 * switches and losses of other threads, but not those of other times, since a wait may begin before
 * the range. Fails if an input does not record what is selected by. */
MUST_USE struct error *selection_apply(const struct selection *selection, struct profile *profile);
