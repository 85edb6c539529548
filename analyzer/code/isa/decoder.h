/* Reads instructions one after another, in any of the instruction sets. */
#pragma once

#include "analyzer/code/isa/instruction.h"
#include "analyzer/code/machine_code.h"
#include "base/cursor.h"

enum {
    /* What a decoder may read without checking: an x86 instruction with all its prefixes. */
    DECODER_LOOKAHEAD = 32
};

struct decoder {
    const struct instruction_set *set;
    const struct machine_code *text;
    uint64_t address;
    struct bytes code; /* From `address` on. */
    bool is_thumb;
    uint8_t if_then; /* What is left of a Thumb IT block. */
};

struct decoder decoder_at(const struct machine_code *text, uint64_t address, bool is_thumb);
void decoder_seek(struct decoder *decoder, uint64_t address);
/* Always moves on. Outside the code, it gives FLOW_INVALID. */
void decoder_next(struct decoder *decoder, struct instruction *out);
