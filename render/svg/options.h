/* How a flame graph is drawn. */
#pragma once

#include "render/svg/palette.h"

struct min_width {
    bool is_given, is_percent;
    double amount; /* Pixels, or percent of the whole. */
};

/* flamegraph.pl's options. Zero means the default. Text may hold any bytes. */
struct svg_options {
    const char *title, *subtitle, *notes;
    const char *font_family, *count_name, *name_type;
    unsigned width, frame_height;
    double font_size;
    struct min_width min_width;
    enum colour_scheme colours;
    struct background background;
    bool reverse, inverted, negate;
    bool flame_chart; /* The profile must have kept its samples. */
    bool hash;        /* Changes nothing: colours always follow from names. */
};
