/* Runs one stretch of a region's instructions on a state, up to the next place that others jump
 * to, and tells a visitor where control goes. */
#pragma once

#include "analyzer/code/state.h"

/* A stretch of code that is analyzed as a whole. */
struct region {
    struct range range;
    bool is_function; /* Otherwise it may hold several functions. */
    bool is_called; /* Its start is known to be an entry, not part of a function that lies apart. */
    bool is_surveyed; /* Its bounds come from the binary's survey. */
};

enum mark {
    MARK_INSTRUCTION = 1 << 0, /* A sweep found one starting here. */
    MARK_TARGET = 1 << 1,      /* Paths may meet here. */
    MARK_DATA = 1 << 2,
    MARK_NO_RETURN = 1 << 3, /* The call before this place does not come back. */
};

/* One for each address of a region at which an instruction could start. */
struct place {
    uint32_t block; /* Its index plus one, if one starts here. */
    uint16_t root;  /* The index plus one of the root whose code this is. */
    uint8_t marks;
};

struct terrain {
    const struct machine_code *text;
    struct range range;
    struct place *places;
    int64_t budget; /* The instructions that may still be run, which bounds the time taken. */
};

static inline struct place *place_at(const struct terrain *terrain, uint64_t address)
{
    return &terrain->places[(address - terrain->range.start) >>
                            __builtin_ctz(terrain->text->set->alignment)];
}

/* A way to an address, which may lie outside the region. */
struct edge {
    uint64_t target;
    /* If it runs on from a call with nothing but padding in between, the call's return address. */
    uint64_t after_call;
    bool is_jump;
};

/* Any of these may be NULL. */
struct visitor {
    void (*instruction)(void *context, const struct instruction *instruction,
                        const struct state *before);
    /* `during` is the state while the callee runs. The target may be TARGET_UNKNOWN. */
    void (*call)(void *context, const struct instruction *instruction, uint64_t target,
                 const struct state *during);
    void (*edge)(void *context, struct edge edge, const struct state *state);
    /* A return, or a jump whose targets are not known. */
    void (*leave)(void *context, const struct instruction *instruction, struct value target,
                  const struct state *after);
    /* What follows the call with this return address is another function. */
    void (*overrun)(void *context, uint64_t return_address);
};

void walk_block(struct terrain *terrain, uint64_t start, bool is_thumb, const struct state *state,
                const struct visitor *visitor, void *context);

/* Whether a return or an indirect jump hands the frame over, to the caller or to a tail callee. */
bool leave_is_return(const struct machine_code *text, const struct instruction *instruction,
                     struct value target);
bool leave_is_tail_call(const struct machine_code *text, struct value target,
                        const struct state *after);
