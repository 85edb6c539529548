/* The executable mappings of a process at one moment.
 *
 * A space never changes: mapping gives a new one that shares most of the old. So a fork costs
 * nothing, a sample keeps the space of its moment, and worker threads search it without a lock.
 * Each operation takes logarithmic time. NULL is the empty space.
 *
 * Spaces are counted references. Only one thread at a time may make, keep or release them. */
#pragma once

#include "base/common.h"

struct address_space;
struct unwind_info;

struct mapping {
    struct range range; /* What later mappings have left of it. */
    struct unwind_info *info;
    uint64_t start, length, offset; /* As recorded. */
};

/* Both give up the reference to `space` and return one to the result. What the range covered
 * before is trimmed, split or removed. */
MUST_USE struct address_space *address_space_map(struct address_space *space,
                                                 const struct mapping *mapping);
MUST_USE struct address_space *address_space_unmap(struct address_space *space, struct range range);

struct address_space *address_space_keep(struct address_space *space);
void address_space_release(struct address_space *space);

/* The lowest mapping that ends above the address, or NULL. It lasts as long as the space. */
const struct mapping *address_space_from(const struct address_space *space, uint64_t address);

/* The highest address in any mapping, or 0. */
uint64_t address_space_highest(const struct address_space *space);

static inline const struct mapping *address_space_find(const struct address_space *space,
                                                       uint64_t address)
{
    const struct mapping *mapping = address_space_from(space, address);
    return mapping && mapping->range.start <= address ? mapping : NULL;
}
