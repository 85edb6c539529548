/* The words of a graph: its heading, and what its tooltips say. */
#pragma once

#include "render/svg/layout.h"

/* The lines under the title and subtitle, as safe text. */
struct heading {
    char *lines[2];
    size_t count;
};

struct heading make_heading(const struct graph *graph);
void heading_free(struct heading *heading);

const char *describe_kind(enum frame_kind kind);
const char *describe_method(enum frame_method method);
/* One sentence on what to do, which needs neither the recording nor its files. */
const char *cause_advice(enum cause cause);

/* The picture's tooltip, in lines. The first is like flamegraph.pl's: "main (12 samples, 3.40%)".
 */
void write_box_tooltip(struct writer *writer, const struct graph *graph, const struct box *box);
const char *box_name(const struct graph *graph, const struct box *box);
