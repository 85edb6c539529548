/* Puts a graph's profile into the columns of formats/svg/columns.h, for the viewer to draw from and
 * for reflame to read again. What the filters dropped is left out. */
#pragma once

#include "render/svg/graph.h"

/* Needs no call tree. Writes base64, and returns the ramps that the profile's frames are painted
 * with. */
ramp_set store_profile(struct writer *writer, const struct graph *graph);
/* Also gives each location's row plus one, or 0 if it is not stored, for the caller to free. */
ramp_set store_profile_with_rows(struct writer *writer, const struct graph *graph,
                                 uint32_t **location_rows);

/* Turns on the ways of naming that a stored profile lists. */
void naming_add_stored(struct naming *naming, const char *words);
