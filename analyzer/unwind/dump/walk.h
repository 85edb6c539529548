/* Walks a stack dump from a frame's registers to the outermost frame that it holds. */
#pragma once

#include "analyzer/unwind/dump/walk_state.h"

/* Replaces the trace with `first`, whose registers these are, and its callers. `first` may be
 * NULL, for an address in no mapping. */
void walk_stack(const struct dump_walk *walk, struct site *first, const struct registers *registers,
                struct trace *trace);

/* Whether a walk with `verifies_start` shows that it started from the right rule: none of its first
 * VERIFIED_STEPS callers failed its check, and it found at least two or reached the outermost
 * frame. */
bool walk_is_confirmed(const struct trace *trace);
