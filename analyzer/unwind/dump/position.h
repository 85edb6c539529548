/* Where a walk stands: one frame, with its registers. */
#pragma once

#include "analyzer/unwind/dump/step.h"
#include "analyzer/unwind/trace.h"

struct position {
    struct site *site;
    struct registers registers;
    uint64_t floor; /* The frame lies at or above this stack address. */
};

/* What a register adds to its lane of a frame's contents. One that is not known counts as 0. */
static inline uint64_t register_hash(uint64_t value)
{
    return value * 0x9e3779b97f4a7c15 >> (64 - LANE_BITS);
}

/* The slots that make up a frame's contents. */
static inline uint64_t hashed_slots(const struct arch *arch)
{
    return arch->callee_saved & ~(1ULL << arch->sp_slot);
}

static inline uint64_t saved_hash_of(const struct arch *arch, const struct registers *registers)
{
    uint64_t saved_hash = 0;
    unsigned rank = 0;
    for (uint64_t slots = hashed_slots(arch); slots; slots &= slots - 1, rank++)
        if (registers->known & slots & -slots)
            saved_hash ^= register_hash(registers->values[__builtin_ctzll(slots)])
                          << rank % HASH_LANES * LANE_BITS;
    return saved_hash;
}
