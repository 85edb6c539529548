/* A view in the file formats of other profile viewers. */
#pragma once

#include "render/view.h"

struct export_format {
    const char *default_name;
    bool is_binary;
    bool needs_samples;        /* See profile.keep_samples. */
    bool needs_lines;          /* It has a place for source lines, apart from the names. */
    bool needs_whole_weights;  /* It gets them in units of 10^-weight_decimals. */
    enum root_placement roots; /* How the view must be made. */
    /* Fails, before it writes anything, only if the weights are too large for the format. */
    struct error *(*write)(struct writer *writer, const struct view *view);
};

extern const struct export_format pprof_format, speedscope_format, callgrind_format;
