/* Finds the caller of a cut stack's outermost frame. It takes the best evidence there is, and gives
 * up where there is none or it disagrees with itself:
 *
 *  1. the same call, seen in another sample with its caller;
 *  2. the same slot, always seen with one caller;
 *  3. a recursion that goes on, or the same slot on another stack of the process;
 *  4. a bridge that the code gives.
 *
 * The first shows as "stitched", and the others as "bridged". docs/stitching.md has the conditions.
 */
#pragma once

#include "analyzer/stitch/bridger.h"

enum {
    /* Of a recursion that is filled in. Each takes a lookup, in every sample that is cut there. */
    MAX_FILLED_FRAMES = 1024
};

/* A stack that is being continued. */
struct continuation {
    struct bridger *bridger;
    struct bridge_query query;
    const struct sample_facts *facts;
    struct trace *trace;
    struct known_frame frame; /* The outermost so far. */
    bool saves_registers;     /* The code has callee-saved registers at all. */
    bool has_saved_hash;      /* The frame's registers are known to be this sample's. */
    /* They are those of the few calls that were seen in a slot, and this one's may differ. */
    bool hash_is_borrowed;
    bool is_common; /* Several samples have come to this frame, or to one inside it. */
    /* The trace as it was before the first tentative frame; 0 if there is none. */
    size_t certain_frames;
    uint64_t certain_cfa;
    bool is_tentative;  /* The last step was. */
    bool cut_is_common; /* Several samples have dumps that end where this one's does. */
    struct range times; /* Sample times for which the steps so far give the same callers. */
};

/* Adds one frame, or the several of a bridge or a recursion. Returns whether it did. */
bool add_next_caller(struct continuation *at);
