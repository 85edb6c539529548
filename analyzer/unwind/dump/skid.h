/* Precise events (PEBS, IBS) note the address when the event happens, but the registers and the
 * stack are taken some instructions later, perhaps in another function. */
#pragma once

#include "analyzer/unwind/dump/walk.h"

/* As walk_stack(), for registers whose program counter alone is that of the sampled moment.
 * `spare` is room to work in. */
void skid_walk(const struct dump_walk *walk, struct site *leaf, const struct registers *registers,
               struct trace *spare, struct trace *trace);

/* After skid_walk(). No code can show whether a call by pointer was to the leaf, or to a caller
 * that the leaf has returned to. Where both can be, this puts a gap there. */
void skid_mark_unproven_caller(struct evidence *evidence, struct trace *trace);
