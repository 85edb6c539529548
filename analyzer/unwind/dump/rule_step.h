/* Steps out of a frame by a known rule, and checks the caller as far as the rule's trust asks. */
#pragma once

#include "analyzer/unwind/dump/walk_state.h"

static inline bool must_verify(const struct dump_walk *walk, const struct trace *trace)
{
    return walk->verifies_start && trace->frames.count <= VERIFIED_STEPS;
}

/* A known rule that fails leaves the registers unusable. */
enum step_result step_by_rule(const struct dump_walk *walk, const struct unwind_rule *rule,
                              struct walk_position *at, struct trace *trace);
