/* The DWARF expressions of unwind rules. */
#pragma once

#include "analyzer/unwind/dump/stack_dump.h"

/* Runs the expression whose length and operations are at `offset`. The CFA, if given, is on the
 * stack at the start. Memory outside the dump cannot be read, and the running time is bounded. */
enum step_status expression_run(struct bytes expressions, uint64_t offset,
                                const struct stack_dump *dump, const struct registers *registers,
                                const uint64_t *cfa, uint64_t *result);
