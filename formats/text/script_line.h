/* The lines of `perf script`, with whichever fields -F chose:
 *
 *     COMM PID/TID [CPU] TIME: PERIOD EVENT: DETAILS       a sample's heading
 *             ADDRESS SYMBOL+0xOFFSET (OBJECT)             a frame, innermost first
 *       FILE:LINE                                          the source of the frame above
 *
 * Without a call graph, the one frame is at the end of the heading. This module parses frames and
 * their sources; script_heading.h and script_extras.h have the rest. */
#pragma once

#include "formats/text/span.h"

/* A span that the line lacks is empty. */
struct script_frame {
    uint64_t address, offset;
    struct span symbol, object;
};

struct script_source {
    struct span file; /* Empty if perf knew none. */
    uint32_t line;
    bool inlined;
};

bool parse_script_frame(struct span line, struct script_frame *frame);

bool parse_script_source(struct span line, struct script_source *source);
