/* What the Arm and Thumb decoders share. */
#pragma once

#include "analyzer/code/isa/decoder.h"

enum {
    ARM_SP = 13,
    ARM_LR = 14,
    ARM_PC = 15, /* An ordinary register to the decoders; decode_arm() gives it its meaning. */
    ARM_ALWAYS = 14,
};

/* The bits of a load or store that both encodings have. */
struct arm_access {
    bool loads, indexes_first, writes_back;
    unsigned base;
    int64_t offset;
};

/* `second` is REG_ZERO unless a pair of words is moved. */
void arm_transfer(struct instruction *out, struct arm_access access, unsigned first,
                  unsigned second, int size);
/* A list of registers, from `offset` upward. Writing back moves the base by `change`. */
void arm_transfer_list(struct instruction *out, struct arm_access access, unsigned list,
                       int change);
/* Floating-point and other coprocessor instructions, whose low 28 bits are the same in both. */
void arm_coprocessor(struct instruction *out, uint32_t word);

/* Returns the value of the program counter as this instruction reads it. */
uint64_t decode_thumb(struct decoder *decoder, const uint8_t *code, struct instruction *out);
