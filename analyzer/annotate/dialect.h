/* A dialect is one encoding of instructions: a machine, with its byte order and its variant. This
 * table gives each one's instruction lengths, and its names in Capstone and in LLVM. */
#pragma once

#include "analyzer/code/machine_code.h"

struct dialect {
    /* The size of the instruction at `code`, which has DECODER_LOOKAHEAD bytes. It comes from the
     * encoding alone, so an instruction that no library knows does not shift those after it. */
    unsigned (*size)(const uint8_t *code);
    /* A jump is followed by an instruction that runs with it. Otherwise, where code analysis takes
     * several instructions for one, the jump is the last of them. */
    bool has_delay_slots;
    /* The size of the data at an address in a function, beyond what a linear sweep finds; or NULL.
     * It is asked after each call, nop and instruction that never falls through. */
    uint64_t (*data_size)(const struct machine_code *text, struct range function, uint64_t address);
    struct {
        int arch;      /* cs_arch */
        unsigned mode; /* cs_mode */
        bool wants_att_syntax;
    } capstone;
    struct {
        const char *target, *triple, *cpu, *features;
    } llvm;
};

const struct dialect *dialect_of(const struct machine_code *text, bool is_thumb);
