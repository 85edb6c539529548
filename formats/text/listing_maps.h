/* bpftrace's maps: see listing.h. */
#pragma once

#include "formats/text/listing_stack.h"

/* "@name" if the line starts an element of that map. Else empty. */
struct span bpftrace_map_name(struct span line);
/* Whether a stack follows such a line. */
bool bpftrace_opens_stack(struct span line);

/* Without --event, `first_map` is read. */
MUST_USE struct error *read_bpftrace_maps(struct lines *lines, struct listing_stack *stack,
                                          const char *first_map);
