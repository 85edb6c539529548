/* Finds the caller of a frame that is too large for any dump to hold its return address.
 *
 * Its CFA is its caller's stack pointer. So the caller is a function that other samples show with
 * that stack pointer, and whose code calls it. Failing that, it may be a function that no sample
 * shows, if one that they do show calls it and its frame fills the space between exactly. Either
 * must be the only one that fits, seen or not. */
#pragma once

#include "analyzer/stitch/links.h"

struct bridge {
    struct known_frame callers[2]; /* Innermost first. Their contents mean nothing. */
    unsigned count;                /* 0 if there is none. */
};

/* The links must outlive it. */
struct bridger *bridger_create(struct links *links);
void bridger_destroy(struct bridger *bridger);

/* Notes that a sample will ask. The slower searches are kept for what many ask. */
void bridger_expect(struct bridger *bridger, const struct lineage *lineage,
                    const struct known_frame *frame);
struct bridge bridger_find(struct bridger *bridger, const struct lineage *lineage,
                           const struct known_frame *frame);
