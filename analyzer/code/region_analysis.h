/* Analyzes one region: decides where its functions are entered, and runs the dataflow analysis from
 * each entry. An entry, with the code that it reaches, is a *root*. Code whose state cannot be
 * settled is left out, and so gets no rule. */
#pragma once

#include "analyzer/code/interpreter.h"
#include "analyzer/code/region.h"
#include "base/vector.h"

struct xrefs;

/* A jump from another region, such as from a function to its cold part. */
struct incoming_jump {
    uint64_t target;
    /* The start of the region that jumps, which is not 0. Jumps from one region are adjacent in a
     * list. */
    uint64_t origin;
    struct abstract_state state;
};

typedef VECTOR(struct incoming_jump) incoming_jumps;

/* `xrefs` and `incoming` may be NULL. Only what the region's own code proves is then believed. */
struct region_analysis *region_analysis_run(const struct machine_code *text, struct region region,
                                            const struct xrefs *xrefs,
                                            const incoming_jumps *incoming);
void region_analysis_destroy(struct region_analysis *analysis);
DEFINE_CLEANUP(struct region_analysis *, region_analysis_destroy)

/* Whether a candidate entry was rejected, so that a second run with xrefs might explain more. */
bool region_analysis_rejected_an_entry(const struct region_analysis *analysis);

/* Whether it ran out of steps, or did not start because the region is too large. */
bool region_analysis_gave_up(const struct region_analysis *analysis);

/* Whether the address belongs to a function that is known to be called, or is seen to return. */
bool region_analysis_is_sure_of(const struct region_analysis *analysis, uint64_t address);

/* Runs every basic block once more, in no order, to show the visitor each instruction's final
 * state. Only the states at the starts of blocks are stored. */
void region_analysis_replay(struct region_analysis *analysis, const struct block_visitor *visitor,
                            void *context);

struct found_function {
    struct range range;
    bool is_outermost; /* It is the program's entry point, which has no caller. */
};

/* Reports the functions in order of address. One that lies in several parts counts as several. */
void region_analysis_each_function(const struct region_analysis *analysis,
                                   void (*found)(void *sink, struct found_function function),
                                   void *sink);
