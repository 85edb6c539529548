/* The text of an instruction, from the first library that can decode it.
 *
 * Capstone is asked first, since it loads in a few milliseconds. LLVM takes tens, so it is loaded
 * only for what Capstone lacks: RISC-V before version 5, and newer vector instructions. Not
 * thread-safe. */
#pragma once

#include "analyzer/annotate/dialect.h"
#include "base/writer.h"

struct disassembler;

/* `libraries` are the files to load in place of the usual ones, separated by colons; or NULL. */
struct disassembler *disassembler_create(const char *libraries);
void disassembler_destroy(struct disassembler *disassembler);
DEFINE_CLEANUP(struct disassembler *, disassembler_destroy)

enum decoding {
    DECODED,
    NOT_DECODED,     /* No library knows the instruction. */
    NO_DISASSEMBLER, /* None could be loaded for the dialect. */
};

struct raw_instruction {
    uint64_t address;
    struct bytes bytes; /* A library that finds another length is not believed. */
    uint64_t target;    /* The address that its last operand jumps to, or TARGET_UNKNOWN. */
};

/* Replaces `text` with the mnemonic and operands, or else with a .byte directive. */
enum decoding disassemble(struct disassembler *disassembler, const struct dialect *dialect,
                          struct raw_instruction instruction, struct writer *text);
