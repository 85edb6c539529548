/* The flame graph: one SVG that holds a picture, the whole profile, and a script that puts an
 * interactive graph in the picture's place. */
#pragma once

#include "render/comparison.h"
#include "render/svg/options.h"

/* Nothing is written if these fail. */
MUST_USE struct error *write_flame_graph(struct writer *writer, const struct view *view,
                                         const struct svg_options *options);
MUST_USE struct error *write_comparison_graph(struct writer *writer,
                                              const struct comparison *comparison,
                                              const struct svg_options *options);

/* An SVG that holds the stored profile alone, for reflame to read. The view may be empty. */
MUST_USE struct error *write_stored_profile(struct writer *writer, const struct view *view);
