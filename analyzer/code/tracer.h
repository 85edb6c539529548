/* Follows control flow from a root until every block's state holds on all paths to it. Private to
 * flow.c and orphan.c.
 *
 * Nothing says which calls return. Each is taken to, until the code contradicts it; the call is
 * then marked, and the root is traced again. */
#pragma once

#include "analyzer/code/walk.h"
#include "base/vector.h"

struct survey;

struct block {
    uint64_t start;
    uint64_t after_call; /* Of the edge that made it. */
    uint16_t root;       /* As in struct place. */
    bool is_thumb, is_queued;
    struct state state;
};

/* What the paths from one root have shown. */
struct findings {
    struct range covered;
    bool learned;    /* Of a call that does not return, or of a jump into a block: start over. */
    bool is_broken;  /* Paths disagree, or return with the stack out of balance. */
    bool returns;    /* To the caller, with the stack in balance. */
    bool restores;   /* And with the caller's registers as they were. */
    bool tail_calls; /* Leaves an empty frame for another function. */
    bool hands_over; /* Jumps through a register with an empty frame. */
    bool jumps_away; /* To somewhere outside the region that is no function's start. */
    bool saves;      /* Calls with registers saved. */
    bool is_odd;     /* Calls as if a frame had been made before the root. */
};

enum {
    MAX_DEPARTURES = 4
};

/* The states from which control may go to code that nothing is seen to jump to, one for each
 * depth of the stack. */
struct departures {
    unsigned count;
    bool is_incomplete;
    struct state states[MAX_DEPARTURES];
};

struct call_site {
    uint64_t return_address;
    struct value sp;
};

struct tracer {
    struct terrain terrain;
    struct region region;
    const struct survey *survey; /* Or NULL. */
    VECTOR(struct block) blocks;
    VECTOR(uint32_t) queue;
    VECTOR(struct block) doubted; /* Edges from calls into jump targets, kept for last. */
    VECTOR(struct call_site) calls;
    size_t first_open;    /* Earlier blocks are settled: paths into them are only checked. */
    bool has_blind_jumps; /* Some root has jumped, within its frame, to where is not known. */

    uint16_t root;
    bool is_thumb;
    uint64_t address; /* Of the instruction being run. */
    struct findings found;
    struct departures jumps, throws;
};

/* Adds a path, and follows all that it leads to. One that starts outside the terrain is ignored. */
void tracer_from(struct tracer *tracer, uint64_t address, const struct state *state);

/* Forgets the blocks from this index on, which are the present root's, and all its findings. */
void tracer_undo(struct tracer *tracer, size_t first_block);

void tracer_free(struct tracer *tracer);

/* Whether a return leaves the stack pointer as the caller had it, if that can be told. */
enum balance {
    BALANCE_UNKNOWN,
    BALANCED,
    UNBALANCED
};

enum balance balance_of(const struct machine_code *text, struct value target,
                        const struct state *after);
