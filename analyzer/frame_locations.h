/* Names the collector's frames, and gives each its locations in the profile: one for the function,
 * and one for each call that was inlined there. */
#pragma once

#include "analyzer/collector.h"
#include "analyzer/options.h"

struct frame_locations {
    VECTOR(uint32_t) ids; /* Those of a code, outermost first, are from starts[code] on. */
    uint32_t *starts;     /* With one more for the end. */
    bool are_shared;      /* Some outermost location was known before, so stacks may merge. */
};

/* `is_used` says by code which frames are wanted. NULL stands for all. */
struct frame_locations frame_locations_add(const struct collector *collector, const bool *is_used,
                                           const struct analyzer_options *options,
                                           struct profile *profile);
void frame_locations_free(struct frame_locations *locations);
