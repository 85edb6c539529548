/* The addresses that a lookup in DWARF is for. Readers pass over the debug info once, and ask of
 * each range that they meet which of the addresses it holds. */
#pragma once

#include "base/sorted.h"

struct dwarf_targets {
    const uint64_t *addresses; /* Distinct and ascending. */
    size_t count;
    /* From the file's first instruction to its last. A linker leaves the debug info of functions
     * that it drops at address 0, from where a long one reaches into real code. */
    struct range code;
};

/* Indices into the addresses. */
struct target_span {
    size_t first, end;
};

static inline size_t targets_below(const struct dwarf_targets *targets, uint64_t address)
{
    return count_below(targets->addresses, targets->count, sizeof address, address);
}

/* None if the range does not start in code. */
static inline struct target_span targets_in(const struct dwarf_targets *targets, struct range range)
{
    if (range.start >= range.end || !range_contains(targets->code, range.start))
        return (struct target_span){0};
    return (struct target_span){targets_below(targets, range.start),
                                targets_below(targets, range.end)};
}
