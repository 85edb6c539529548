/* The instructions and source of some of a profile's functions: what analyzer/annotate/ hands to
 * the outputs that show code.
 *
 * It holds no costs. Those come from the profile, through `of_location`, so that one listing serves
 * any selection of samples. Texts may hold any bytes. Zeroed is empty. */
#pragma once

#include "base/source_file.h"
#include "base/string_pool.h"

/* A place in the source, with the chain of inlined calls that leads to it. */
struct listed_frame {
    string_id name; /* Of the function, as the profile's locations have it. */
    string_id file; /* "" if it is not known. */
    uint32_t line;  /* In a frame that has another inside it, the line of that call. */
    /* The frame that this one is inlined into, which comes earlier; or NO_ID. */
    uint32_t caller;
};

enum instruction_role {
    INSTRUCTION_PLAIN,
    INSTRUCTION_JUMP,
    INSTRUCTION_BRANCH, /* A conditional jump. */
    INSTRUCTION_CALL,
    INSTRUCTION_EXIT,       /* An unconditional return, or a trap. */
    INSTRUCTION_DELAY_SLOT, /* It runs as part of the jump or call before it. */
    INSTRUCTION_DATA,       /* A literal pool or a jump table among the code. */
};

struct listed_instruction {
    /* In a file or the kernel, the ELF virtual address; in generated code, the runtime one. */
    uint64_t address;
    /* It starts with the mnemonic. What no library can decode is ".byte 0x62, 0xf1". In a range
     * that has a `problem`, it may be "", and `size` is 0. */
    string_id text;
    uint32_t frame; /* The innermost. */
    /* Where a jump or call goes, as a function's name and an offset. The name is "" if not
     * known. */
    string_id target_name;
    uint32_t target_offset;
    uint32_t target; /* That instruction's index, if it is in the same range; or NO_ID. */
    uint8_t size;
    uint8_t role;     /* enum instruction_role */
    bool is_indirect; /* It jumps or calls through a register or memory. */
    bool closes_loop; /* It jumps back to `target`, from which control can come here again. */
};

/* Contiguous code under one symbol or unwind entry: a function, or a cold part of one. */
struct listed_range {
    uint32_t object;       /* In the profile. */
    uint32_t first, count; /* Its instructions, in order of address. */
    /* If not "", why the code could not be read. The range is then no function, but the sampled
     * addresses of all such code in the object, each with its frame. */
    string_id problem;
};

struct listed_source {
    uint32_t object; /* In the profile. */
    string_id path;  /* As in `file` of that object's frames. */
    /* Its text, or why there is none. It lasts as long as the object store. */
    const struct source_file *file;
};

struct code_listing {
    struct string_pool strings;
    VECTOR(struct listed_range) ranges; /* By object, then by address. */
    VECTOR(struct listed_instruction) instructions;
    VECTOR(struct listed_frame) frames;
    VECTOR(struct listed_source) sources; /* By object, then by the id of the path. */
    /* By the profile's location: the index of its instruction, or NO_ID if it was not asked for. A
     * caller's is its call instruction. */
    uint32_t *of_location;
    size_t undecoded;        /* How many instructions are shown as bytes. */
    bool lacks_disassembler; /* For some of them, no library could be loaded. */
};

void code_listing_free(struct code_listing *listing);

static inline const char *code_listing_text(const struct code_listing *listing, string_id id)
{
    return string_pool_get(&listing->strings, id).text;
}

/* The range that holds an instruction. */
const struct listed_range *code_listing_range(const struct code_listing *listing,
                                              uint32_t instruction);

/* NULL if source was not asked for, or the path is "". */
const struct source_file *code_listing_source(const struct code_listing *listing, uint32_t object,
                                              string_id path);
