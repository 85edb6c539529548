/* Steps out of a frame that no known rule describes. */
#pragma once

#include "analyzer/unwind/dump/walk_state.h"

/* Tries in turn the frames that a missing vDSO makes, the link register, and the frame pointer. */
enum step_result step_without_rule(const struct dump_walk *walk, struct walk_position *at,
                                   struct trace *trace);
