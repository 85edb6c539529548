/* Splits an x86 instruction into its parts. What they mean is in x86.c. */
#pragma once

#include "base/common.h"

enum {
    X86_NO_REGISTER = 0xff,
    X86_RIP = 0xfe,
};

/* Registers are numbered as in the encoding. */
struct x86_encoding {
    uint8_t size;
    uint8_t map; /* 0 for one-byte opcodes, 1 after 0f, 2 after 0f 38, 3 after 0f 3a. */
    uint8_t opcode;
    uint8_t rex;
    uint8_t repeat; /* The prefix f2 or f3, or 0. */
    uint8_t operand_size;
    bool has_segment; /* fs or gs, or an address of another size: the operand cannot be followed. */
    bool is_vex;
    uint8_t vex_register;

    uint8_t reg; /* ModRM's middle field, extended. */
    uint8_t rm;  /* X86_NO_REGISTER if the operand is in memory. */
    uint8_t base, index, scale;
    int64_t displacement, immediate;
};

/* It may read 32 bytes. Fails on what is no instruction. */
bool x86_split(const uint8_t *code, bool is_64_bit, struct x86_encoding *out);

/* The size of the run of common x86-64 instructions at the start of the code that cannot jump, call
 * or trap. It ends some way before the code does. This is several times as quick as decoding
 * them. */
size_t x86_plain_run(struct bytes code);
