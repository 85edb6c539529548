/* A hash of a frame's callee-saved registers. With the return address and the stack pointer, it
 * tells one invocation of a function from another that happens to lie in the same place.
 *
 * The hash is split into lanes, one for each register (x86-64 has six; machines with more share
 * lanes), so that the stitcher can also see which of the registers differ. */
#pragma once

#include "analyzer/arch/arch.h"

/* Together they fill what a trace frame's other fields leave of a 64-bit word. */
enum {
    HASH_LANES = 6,
    LANE_BITS = 9,
};

/* What a register adds to its lane. A register whose value is not known counts as 0. */
static inline uint64_t register_hash(uint64_t value)
{
    return value * 0x9e3779b97f4a7c15 >> (64 - LANE_BITS);
}

/* The registers that are hashed, as a bit for each slot. */
static inline uint64_t hashed_slots(const struct arch *arch)
{
    return arch->callee_saved & ~(1ULL << arch->sp_slot);
}

/* Where the lane of the `rank`th hashed register starts. */
static inline unsigned lane_shift(unsigned rank)
{
    return rank % HASH_LANES * LANE_BITS;
}
