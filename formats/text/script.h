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

struct script_format {
    enum script_layout layout;
    /* The frames of call chains start with a tab, as perf prints them. A line that is only a number
     * is then a heading, such as a period, and no frame. */
    bool frames_have_tabs;
};

MUST_USE struct error *read_script(struct lines *lines, struct script_format format,
                                   const struct text_options *options, struct profile *profile);
