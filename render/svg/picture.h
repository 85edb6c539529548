/* The graph as it looks with scripts off. */
#pragma once

#include "render/svg/layout.h"
#include "render/svg/legend.h"
#include "render/svg/markup.h"
#include "render/svg/wording.h"

struct picture {
    const struct graph *graph;
    struct heading heading;
    struct legend legend;
    box_list boxes;
    VECTOR(struct writer) drawn_boxes; /* As XML, in parts. */
    uint32_t levels, cut_levels;
    double frames_top, frames_bottom, height;
};

void picture_init(struct picture *picture, struct graph *graph);
/* Call these two before write_picture(). `used` has the ramps of all the profile's frames, drawn or
 * not. */
void picture_draw_boxes(struct picture *picture, const struct xml_library *xml);
void picture_add_legend(struct picture *picture, ramp_set used);
void picture_free(struct picture *picture);

/* The patterns that the picture and the viewer paint with. */
void write_patterns(struct markup *markup, const struct graph *graph);
void write_picture(struct markup *markup, const struct picture *picture);
