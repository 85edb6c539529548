/* The frames above main(). They are the same in every sample of a process, but a main() with a
 * large frame may keep them out of every dump. */
#pragma once

#include "analyzer/stitch/bridge.h"

/* If `frame` is that of main(): glibc's functions that call it, and the entry point. */
struct bridge callers_of_main(struct bridge_query *query, const struct known_frame *frame);

/* Where main() must lie, given the top of the query's stack. Its site is NULL if that is not
 * known. */
struct known_frame frame_of_main(struct bridge_query *query);

/* Whether the last of these callers lies at the top of the query's stack, which must be known. */
bool bridge_ends_at_top(const struct bridge_query *query, const struct bridge *bridge);
