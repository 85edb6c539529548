/* Runs an unwind rule: from one frame's registers and the stack dump to the caller's registers.
 * It knows nothing of objects or recordings, so a test can hand it a plain array. */
#pragma once

#include "analyzer/unwind/dump/stack_dump.h"

/* Turns `registers` into the caller's, with the return address in SLOT_PC, and gives the CFA.
 * After a failure the registers are unusable, and the CFA is 0 if it was that which failed. */
enum step_status step_to_caller(const struct unwind_rule *rule, const struct stack_dump *dump,
                                struct registers *registers, uint64_t *cfa);
