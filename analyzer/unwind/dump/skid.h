/* Precise events (PEBS, IBS) note the sampled address when the event happens, but the kernel takes
 * the registers and the stack some instructions later, perhaps in another function. That delay is
 * the skid. Mainline kernels then put the sampled address into the later registers, so its unwind
 * rule may not fit their stack pointer. */
#pragma once

#include "analyzer/unwind/dump/walk.h"

/* As walk_stack(), for registers whose program counter alone is from the moment of the event.
 * `spare` is scratch space. */
void skid_walk(const struct dump_walk *walk, struct site *leaf, const struct registers *registers,
               struct trace *spare, struct trace *trace);

/* Call it after skid_walk(). Suppose that f() calls g() by pointer, g() calls the leaf, and the
 * leaf returned during the skid. The walk then shows the leaf directly under f(), and a call by
 * pointer cannot be checked. Where that may have happened, this puts a gap between the two. */
void skid_mark_unproven_caller(struct evidence *evidence, struct trace *trace);
