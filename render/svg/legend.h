/* What the colours of a graph mean. */
#pragma once

#include "render/svg/graph.h"

struct legend_entry {
    const char *label;
    const char *style; /* A class of the style sheet, or "". */
    unsigned paint;    /* Of its swatch. */
    ramp_set ramps;    /* Of the frames that it stands for. */
};

struct legend {
    struct legend_entry entries[8];
    size_t count;
};

/* Lists the entries whose ramps are in `used`. A scheme of one colour has none. */
struct legend make_legend(const struct graph *graph, ramp_set used);
/* The legend of a comparison: the graph's own, or one that the page makes. */
struct legend make_change_legend(const struct graph *graph);
