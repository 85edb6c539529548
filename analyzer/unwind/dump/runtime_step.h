/* Steps out of generated code, and out of the parts of a language runtime that work with it.
 *
 * Such code often has no rule, and may or may not keep a frame pointer. A frame pointer that it did
 * not set still leads to a real caller, only further out. So a step by frame pointer counts as
 * direct only if the stack shows no frame in between, and otherwise leaves a gap. */
#pragma once

#include "analyzer/unwind/dump/walk_state.h"

/* False, with nothing changed, if the frame is in no such code. It must have a site. */
bool step_in_runtime(const struct dump_walk *walk, struct walk_position *at, struct trace *trace,
                     enum step_result *result);
