/* Forward dataflow analysis over a region's basic blocks, by a worklist. It finds the blocks as it
 * goes, and runs each until its state holds on every path to it. Only region_analysis.c and
 * unreached.c use it.
 *
 * A *root* is one function being analyzed: a candidate entry, or the jumps from one function into
 * its cold part. A region may hold several, which are numbered from 1 and analyzed one at a time.
 *
 * Nothing says which calls return. Each is taken to, until the code after it contradicts that. The
 * call then gets MARK_NO_RETURN, and the root is analyzed again. */
#pragma once

#include "analyzer/code/interpreter.h"
#include "analyzer/code/region.h"
#include "base/vector.h"

struct xrefs;

struct basic_block {
    uint64_t start;
    uint64_t after_call; /* That of the edge that first reached the block. */
    uint16_t root;
    bool is_thumb, is_queued;
    struct abstract_state state; /* At its start. */
};

/* What the paths from one root have shown. It is the evidence on whether the root is a function. */
struct root_findings {
    struct range covered; /* From its lowest instruction to its highest. */
    /* A call was found not to return, or a jump to enter the middle of a block. */
    bool needs_restart;
    bool is_inconsistent;       /* Paths join with different frames, or return out of balance. */
    bool returns;               /* Some path returns to the caller with the stack in balance. */
    bool restores;              /* Some such path also restores the callee-saved registers. */
    bool tail_calls;            /* Some path jumps to another function with an empty frame. */
    bool tail_calls_indirectly; /* Some path jumps through a register with an empty frame. */
    bool jumps_away; /* Some path leaves the region for an address that starts no function. */
    bool saves;      /* Some call is made with registers saved, as after a prologue. */
    /* Some call is made with no frame, or with the return address lost. No function does that, so
     * the prologue lies elsewhere: the root is a cold part, or the middle of a function. */
    bool calls_without_frame;
};

enum {
    /* A function mostly makes all its calls at one depth of the stack. With more depths than this,
     * as when arguments are pushed, unreached code gets a state only on proof. */
    MAX_CANDIDATE_STATES = 4
};

/* The states in which control may pass to code that nothing is seen to jump to, one for each depth
 * of the stack. unreached.c tries them. */
struct candidate_states {
    unsigned count;
    bool is_incomplete; /* Some state was left out. */
    struct abstract_state states[MAX_CANDIDATE_STATES];
};

struct call_depth {
    uint64_t return_address;
    struct abstract_value sp;
};

struct dataflow {
    struct region_map map;
    struct region region;
    const struct xrefs *xrefs; /* Or NULL. */
    VECTOR(struct basic_block) blocks;
    VECTOR(uint32_t) queue; /* The worklist, of indexes into `blocks`. */
    /* Edges that fall through from a call into a jump's target. They wait for an empty worklist. */
    VECTOR(struct basic_block) deferred;
    size_t first_unsettled; /* Earlier blocks are final: edges into them are only checked. */
    /* Some root has an indirect jump, with its frame in place, whose targets are not known. */
    bool has_unresolved_jumps;

    /* Of the root being analyzed. */
    uint16_t root;
    bool is_thumb;
    uint64_t address; /* Of the instruction being run. */
    struct root_findings found;
    VECTOR(struct call_depth) calls;
    struct candidate_states at_jumps; /* At indirect jumps, for computed gotos. */
    struct candidate_states at_calls; /* During calls, for the landing pads of exceptions. */
};

/* Enters the address with a state, as part of the present root, and runs to a fixed point. An
 * address outside the region is ignored. */
void dataflow_run_from(struct dataflow *dataflow, uint64_t address,
                       const struct abstract_state *state);

/* Forgets the present root's findings, and its blocks, which are those from this index on. The
 * marks stay, so that a new attempt profits from them. */
void dataflow_undo(struct dataflow *dataflow, size_t first_block);

void dataflow_free(struct dataflow *dataflow);
