/* The flame graph: one SVG that holds a picture, the whole profile, and a script that puts an
 * interactive graph in the picture's place. */
#pragma once

#include "render/comparison.h"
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
    unsigned threads;
};

/* Nothing is written if these fail. */
MUST_USE struct error *write_flame_graph(struct writer *writer, const struct view *view,
                                         const struct svg_options *options);
MUST_USE struct error *write_comparison_graph(struct writer *writer,
                                              const struct comparison *comparison,
                                              const struct svg_options *options);
