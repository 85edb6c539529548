/* The output of `perf script`, of any version and with any fields. */
#pragma once

#include "formats/text/lines.h"
#include "formats/text/options.h"

/* What starts a sample. Where there are headings, blank lines mean nothing. */
enum script_layout {
    SCRIPT_TIMED_HEADINGS, /* A line with a time. */
    SCRIPT_EVENT_HEADINGS, /* A line with an event. */
    SCRIPT_BARE_HEADINGS,  /* Any line that is no frame. */
    SCRIPT_STACKS_ALONE,   /* A frame after a blank line. */
    SCRIPT_FRAMES_ALONE,   /* Every frame. */
};

MUST_USE struct error *read_script(struct lines *lines, enum script_layout layout,
                                   const struct text_options *options, struct profile *profile);
