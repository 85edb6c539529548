/* The abstract interpreter: runs one basic block on a state, and tells a visitor what it meets and
 * where control goes next.
 *
 * A block here is an extended basic block. It is entered only at its start, but runs on through
 * calls and conditional branches, up to an unconditional jump or the start of another block. */
#pragma once

#include "analyzer/code/state.h"

enum mark {
    MARK_INSTRUCTION = 1 << 0, /* A linear sweep found an instruction starting here. */
    MARK_BLOCK_START = 1 << 1, /* A jump leads here, so paths may join. */
    MARK_DATA = 1 << 2,        /* A literal pool or a jump table. */
    MARK_NO_RETURN = 1 << 3,   /* The call just before this address does not return. */
};

struct address_info {
    uint32_t block; /* The index plus one of the basic block that starts here, or 0. */
    uint16_t root;  /* The number of the root (see dataflow.h) that reached it, or 0. */
    uint8_t marks;  /* enum mark */
};

/* What has been learned about each address of a region at which an instruction could start. */
struct region_map {
    const struct machine_code *text;
    struct range range;
    struct address_info *addresses;
    int64_t budget; /* The steps that the analysis may still take. An instruction is one step. */
};

static inline struct address_info *address_info_at(const struct region_map *map, uint64_t address)
{
    return &map->addresses[(address - map->range.start) >>
                           __builtin_ctz(map->text->set->alignment)];
}

/* An edge of the control-flow graph. Its target may lie outside the region. */
struct flow_edge {
    uint64_t target;
    /* If the edge falls through from a call, with nothing but padding in between, that call's
     * return address; otherwise 0. Such an edge is real only if the callee returns. */
    uint64_t after_call;
    bool is_jump; /* Otherwise it falls through. */
};

/* Any of these may be NULL. */
struct block_visitor {
    void (*instruction)(void *context, const struct instruction *instruction,
                        const struct abstract_state *before);
    /* `during` is the state while the callee runs. The target may be TARGET_UNKNOWN. */
    void (*call)(void *context, const struct instruction *instruction, uint64_t target,
                 const struct abstract_state *during);
    void (*edge)(void *context, struct flow_edge edge, const struct abstract_state *state);
    /* A return, or an indirect jump whose targets are not known. */
    void (*exit)(void *context, const struct instruction *instruction, struct abstract_value target,
                 const struct abstract_state *after);
    /* The code after the call with this return address belongs to another function, so that call
     * does not return. */
    void (*noreturn_call)(void *context, uint64_t return_address);
};

void interpret_block(struct region_map *map, uint64_t start, bool is_thumb,
                     const struct abstract_state *state, const struct block_visitor *visitor,
                     void *context);

/* These classify what a visitor's `exit` is given. An indirect jump that is neither stays within
 * the function, as a computed goto does. */
bool exit_is_return(const struct machine_code *text, const struct instruction *instruction,
                    struct abstract_value target);
bool exit_is_tail_call(const struct machine_code *text, struct abstract_value target,
                       const struct abstract_state *after);
