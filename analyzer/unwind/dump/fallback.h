/* Steps out of a frame that no known rule describes. */
#pragma once

#include "analyzer/unwind/dump/walk_state.h"

/* Tries in turn the frames that a missing vDSO makes, the link register, and the frame pointer. */
enum step_result step_without_rule(const struct dump_walk *walk, struct walk_position *at,
                                   struct trace *trace);

/* The parts of that which runtime_step.c shares. */

/* A function that has not made a call yet still has its caller in the link register. False if that
 * cannot be this frame's caller. */
bool step_by_link_register(const struct dump_walk *walk, struct walk_position *at,
                           struct trace *trace);
/* Whether the frame pointer is known, aligned, and not below the stack pointer. */
bool may_point_at_record(const struct arch *arch, const struct walk_position *at);
/* Moves to the caller that a frame record gave. Other callee-saved registers are then lost. */
void move_to_record_caller(const struct arch *arch, struct site *caller,
                           const struct registers *registers, uint64_t cfa,
                           struct walk_position *at, struct trace *trace);
