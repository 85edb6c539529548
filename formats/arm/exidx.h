/* .ARM.exidx and .ARM.extab, the unwind tables of 32-bit Arm's exception handling ABI. */
#pragma once

#include "base/common.h"

struct elf_image;

struct exidx_table {
    const struct elf_image *image;
    struct bytes entries;
    uint64_t address;
    size_t count; /* 0 if the image has no table. */
};

struct exidx_table exidx_table_of(const struct elf_image *image);

/* Where an entry begins to apply, without the Thumb bit. It applies up to the next entry. */
uint64_t exidx_table_start(const struct exidx_table *table, size_t index);
/* The entry that applies at an address. */
bool exidx_table_find(const struct exidx_table *table, uint64_t address, size_t *index);

enum {
    EXIDX_REGISTER_COUNT = 16,
    EXIDX_SP = 13,
    EXIDX_LR = 14,
    EXIDX_PC = 15,
};

/* What an entry's instructions amount to. Offsets are from the value of register `base`. */
struct exidx_frame {
    uint8_t base;
    uint16_t popped; /* As bits. With EXIDX_SP, the stack pointer is loaded, not computed. */
    int32_t offsets[EXIDX_REGISTER_COUNT];
    int32_t size; /* To the caller's stack pointer, from `base` or from the loaded one. */
};

/* Fails if the entry says that it cannot be unwound, is damaged, or needs more than a frame. */
bool exidx_table_frame(const struct exidx_table *table, size_t index, struct exidx_frame *frame);
