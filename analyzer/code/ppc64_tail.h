/* At -Os, PowerPC functions save and restore registers in routines that the linker supplies, with
 * no tables and outside the calling convention. They are straight runs that end in a return. */
#pragma once

#include "analyzer/code/program.h"

/* Sets the rule if nothing but such saves and restores lie between the address and a return. */
bool ppc64_tail_rule(const struct program *program, uint64_t address, struct unwind_rule *rule);
