/* The cost of each function at each listed instruction. The time is linear in the size of the stack
 * tree, however many functions are listed. */
#pragma once

#include "base/code_listing.h"
#include "render/functions.h"

struct instruction_cost {
    struct cost self;    /* Samples taken here with the function itself innermost. */
    struct cost inlined; /* Samples taken here, in code that was inlined into the function. */
    struct cost total;   /* Both of those, and the samples beneath a call made here. */
};

struct frame_cost {
    uint64_t key; /* The function in the high half and the instruction in the low one. */
    uint32_t instruction;
    uint32_t top_callee; /* This and `recursive` are as in struct annotated_instruction. */
    struct instruction_cost cost;
    struct cost recursive;
    struct cost called; /* The samples in user code that the frame has called. */
};

typedef VECTOR(struct frame_cost) frame_costs;

/* Replaces the costs with those of an event, sorted by key. */
void frame_costs_find(frame_costs *costs, const struct profile *profile,
                      const struct function_list *list, const struct code_listing *listing,
                      uint32_t event);

/* The first cost of a function. Sets *end past its last. */
const struct frame_cost *frame_costs_of(const frame_costs *costs, uint32_t function,
                                        const struct frame_cost **end);
