/* Finds the caller of a frame that is too large for any dump to hold its return address.
 *
 * The frame's CFA is its caller's stack pointer. So the caller is a function that other samples
 * show with that stack pointer, and whose code calls the frame's function. Failing that, it may be
 * a function that no sample shows, if a sampled function calls it and its frame fills the space
 * between the two exactly. In both cases no other function, sampled or not, may fit. */
#pragma once

#include "analyzer/stitch/links.h"

struct bridge {
    struct known_frame callers[2]; /* Innermost first. Their registers are not known. */
    unsigned count;                /* 0 if there is none. */
};

/* The links must outlive it. */
struct bridger *bridger_create(struct links *links);
void bridger_destroy(struct bridger *bridger);

/* Counts a sample that ends in this frame. The slower searches run only for frames that many
 * samples end in. */
void bridger_expect(struct bridger *bridger, const struct lineage *lineage,
                    const struct known_frame *frame);
struct bridge bridger_find(struct bridger *bridger, const struct lineage *lineage,
                           const struct known_frame *frame);
