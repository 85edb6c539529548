/* Steps out of a trace that LuaJIT compiled, which has no unwind table and no frame pointer.
 *
 * A trace takes over the interpreter's frame of 80 bytes, and moves the stack pointer down by a
 * multiple of 16 for its spills (lj_frame.h and vm_x64.dasc in LuaJIT 2.1). The frame ends with the
 * return address of the call that entered the interpreter. That call is recognized without a name:
 * one CFI entry covers the whole interpreter, so the rule at the call's target has a frame of 80
 * bytes, where that of every ordinary function has only the return address. */
#pragma once

#include "analyzer/unwind/dump/walk_state.h"

/* False, and nothing has changed, unless the frame is generated code right under such a frame. */
bool step_out_of_luajit_trace(const struct dump_walk *walk, struct walk_position *at,
                              struct trace *trace);
