/* Finds a frame by its register save area, on machines whose ABI has one (s390x).
 *
 * GCC's leaf functions there keep callee-saved registers in floating-point ones, of which the
 * kernel records stale values. So the caller of a leaf may come back with a wrong frame pointer. */
#pragma once

#include "analyzer/unwind/dump/walk_state.h"

/* If the rule computes the CFA from a register that leads to no save area, searches the dump for
 * the right value. Without one, the register is marked as lost. */
void recover_cfa_register(const struct dump_walk *walk, const struct unwind_rule *rule,
                          struct walk_position *at);
