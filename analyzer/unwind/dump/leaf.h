/* Puts a precise event's address on a stack that was taken some instructions later. */
#pragma once

#include "analyzer/unwind/evidence.h"
#include "analyzer/unwind/trace.h"

/* `found` was unwound from a later moment than the sampled `leaf`. Replaces the trace with the leaf
 * under the frames of `found` that were its callers. */
void place_leaf(struct evidence *evidence, struct site *leaf, const struct trace *found,
                struct trace *trace);
