/* Where the picture's boxes go. The viewer's trees.js gives the same places. */
#pragma once

#include "render/svg/graph.h"

struct box {
    uint32_t node;      /* In the call tree. Leaf first, one of those that the box stands for. */
    uint32_t level;     /* 0 is the root. */
    uint16_t event;     /* Of its first stack. */
    double start, size; /* As fractions of the width. */
    struct change cost; /* Without a comparison, all is "after". */
};

typedef VECTOR(struct box) box_list;

/* Lists the boxes of at least that size, callees before their caller. */
void lay_out(const struct graph *graph, double least_size, box_list *boxes);
