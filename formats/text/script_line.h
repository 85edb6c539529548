/* The lines of `perf script`, with whichever fields -F chose:
 *
 *     COMM PID/TID [CPU] TIME: PERIOD EVENT: DETAILS       a sample's heading
 *             ADDRESS SYMBOL+0xOFFSET (OBJECT)             a frame, innermost first
 *       FILE:LINE                                          the source of the frame above
 *
 * Without a call graph, the one frame is at the end of the heading. */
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

struct script_frame {
    uint64_t address, offset;
    struct span symbol, object;
};

struct script_source {
    struct span file; /* Empty if perf knew none. */
    uint32_t line;
    bool inlined;
};

/* A heading is known by its time or its event. */
bool parse_script_heading(struct span line, struct script_heading *heading);
/* Any line will do as a heading that has neither. */
struct script_heading parse_bare_heading(struct span line);
/* Whether such a heading has a thread and a frame, as where there is no call graph. */
bool is_flat_sample(struct span line, const struct script_heading *bare);

bool parse_script_frame(struct span line, struct script_frame *frame);
/* The part of a heading's details that is a frame's line. Empty if there is none. */
struct span find_frame_in_details(const struct script_heading *heading);

bool parse_script_source(struct span line, struct script_source *source);
