/* The control flow of a region: which functions it holds, and the state at each instruction. What
 * cannot be settled is left out. */
#pragma once

#include "analyzer/code/walk.h"
#include "base/vector.h"

struct survey;

/* A jump from another region, such as from a function to its cold part. */
struct seed {
    uint64_t target;
    uint64_t origin; /* The same for seeds from one function, which must be adjacent. Not 0. */
    struct state state;
};

typedef VECTOR(struct seed) seed_list;

/* Without a survey there are no seeds, and only what the region itself proves is believed. */
struct flow *flow_create(const struct machine_code *text, struct region region,
                         const struct survey *survey, const seed_list *seeds);
void flow_destroy(struct flow *flow);
DEFINE_CLEANUP(struct flow *, flow_destroy)

/* Whether code was left out that a survey might explain. */
bool flow_has_gaps(const struct flow *flow);

/* Whether the address belongs to a function that is called, or that is seen to return. */
bool flow_is_sure_of(const struct flow *flow, uint64_t address);

/* Shows the visitor every instruction with its final state, in no order. */
void flow_replay(struct flow *flow, const struct visitor *visitor, void *context);

struct flow_function {
    struct range range;
    bool is_outermost; /* The program's entry point. */
};

/* Reports the functions in order of address. One that lies in several parts counts as several. */
void flow_each_function(const struct flow *flow,
                        void (*found)(void *sink, struct flow_function function), void *sink);
