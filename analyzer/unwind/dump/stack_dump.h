/* What a walk reads: one frame's registers, and the copy of the stack that the sample holds. */
#pragma once

#include "analyzer/arch/arch.h"
#include "base/cursor.h"
struct registers {
    uint64_t known; /* A bit for each slot. */
    uint64_t values[SLOT_COUNT];
};

static inline bool register_is_known(const struct registers *registers, unsigned slot)
{
    return slot < SLOT_COUNT && registers->known >> slot & 1;
}

static inline void register_set(struct registers *registers, unsigned slot, uint64_t value)
{
    registers->values[slot] = value;
    registers->known |= 1ULL << slot;
}

/* The part of a thread's stack that a sample holds: `bytes`, from address `start` upward. */
struct stack_dump {
    const struct arch *arch;
    bool big_endian;
    uint64_t start;
    struct bytes bytes;
};

enum step_status {
    STEP_OK,
    STEP_ABOVE_DUMP, /* It needs memory past the end of the dump. */
    STEP_BELOW_DUMP, /* It needs memory under the sampled stack pointer. */
    STEP_UNKNOWN,    /* It needs a register that is lost, or the rule makes no sense. */
};

static inline uint64_t arch_word(const struct arch *arch, uint64_t value)
{
    return arch->word_size == 4 ? (uint32_t)value : value;
}

/* Loads a number of 4 or 8 bytes. */
static inline enum step_status stack_load(const struct stack_dump *dump, uint64_t address,
                                          unsigned size, uint64_t *value)
{
    uint64_t offset = address - dump->start;
    if (UNLIKELY(offset >= dump->bytes.size || size > dump->bytes.size - offset))
        return address < dump->start ? STEP_BELOW_DUMP : STEP_ABOVE_DUMP;
    const uint8_t *at = dump->bytes.data + offset;
    *value = size == 8 ? load_u64(at, dump->big_endian) : load_u32(at, dump->big_endian);
    return STEP_OK;
}
