/* Where a function can go on without making a call. */
#pragma once

#include "analyzer/code/machine_code.h"

struct function_exits {
    address_set targets; /* Tail calls, cold parts, and the next function if it falls into that. */
    bool may_go_elsewhere; /* It has an indirect jump that may be a tail call. */
};

/* By one linear sweep, which is quick but takes every indirect jump for a possible tail call. */
struct function_exits *exits_by_sweep(const struct machine_code *text, struct range function);
/* Also by dataflow analysis, which tells jump tables from tail calls. */
struct function_exits *exits_by_dataflow(const struct machine_code *text, struct range function);
void exits_destroy(struct function_exits *exits);
