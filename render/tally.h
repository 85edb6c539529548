/* Total and self cost by any key of a frame, with recursion counted once.
 *
 * The arrays are indexed by stack, and the caller frees them. Nothing here recurses, and the time
 * is linear in the size of the stack tree. */
#pragma once

#include "render/view.h"

struct tally {
    struct cost total, self;
    bool is_used; /* Some sample has the key, if only with a weight of 0. */
};

/* The stacks of the entries, and their callers. Filters leave others behind in the tree. */
bool *find_used_stacks(const struct profile *profile);

/* Keys are below key_count, or NO_ID for a frame that is not counted. Finds the frames that have no
 * caller, at any distance, with the same key. */
bool *find_outermost(const struct stack_tree *stacks, const uint32_t *keys, size_t key_count);

/* By key. The total is of the event's samples that pass through an outermost frame with the key,
 * and the self cost of those that end in any. */
struct tally *tally_by_key(const struct profile *profile, uint32_t event, const uint32_t *keys,
                           size_t key_count, const bool *outermost);
