/* A view in the file formats of other profile viewers. */
#pragma once

#include "render/view.h"

struct export_format {
    const char *default_name;
    bool is_binary;
    bool needs_samples;        /* See profile.keep_samples. */
    bool may_be_empty;         /* A profile without samples is no error. */
    bool needs_lines;          /* It has a place for source lines, apart from the names. */
    bool needs_whole_weights;  /* It gets them in units of 10^-weight_decimals. */
    enum root_placement roots; /* How the view must be made. */
    /* If it fails, as for weights too large for the format, it has written nothing. */
    struct error *(*write)(struct writer *writer, const struct view *view);
};

extern const struct export_format pprof_format, speedscope_format, callgrind_format, partial_format;
