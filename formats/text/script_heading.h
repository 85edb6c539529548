/* The first line of a sample in `perf script` text, with any of these fields:
 *
 *     COMM PID/TID [CPU] MODE TIME_OF_DAY TIME: PERIOD EVENT: DETAILS
 *
 * Nothing says which are there, and COMM may hold any text. They are told apart by their
 * punctuation, and failing that by the widths to which perf pads them. */
#pragma once

#include "formats/text/span.h"

/* A span that the line lacks is empty. */
struct script_heading {
    struct span comm, event, details;
    int32_t pid, tid, cpu; /* Or NOT_RECORDED. */
    uint64_t time;         /* In nanoseconds. */
    uint64_t period;
    bool has_time, has_period;
};

/* A heading is known by its time or its event. */
bool parse_script_heading(struct span line, struct script_heading *heading);
/* Any line will do as a heading that has neither. */
struct script_heading parse_bare_heading(struct span line);
/* Whether such a heading has a thread and a frame, as where there is no call graph. */
bool is_flat_sample(struct span line, const struct script_heading *bare);

/* The part of a heading's details that is a frame's line. Empty if there is none. */
struct span find_frame_in_details(const struct script_heading *heading);
