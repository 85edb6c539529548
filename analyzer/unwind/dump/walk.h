/* Walks a stack dump from a frame's registers to the outermost frame that it holds. */
#pragma once

#include "analyzer/unwind/dump/step.h"
#include "analyzer/unwind/evidence.h"
#include "analyzer/unwind/locator.h"
#include "analyzer/unwind/trace.h"

enum {
    SUSPECTED_STEPS = 3
};

struct dump_walk {
    struct locator *locator;
    struct evidence *evidence;
    struct stack_dump dump;
    bool dump_is_full; /* The kernel copied all that it was asked to. */

    /* For registers that may be older or newer than the dump. The first callers must then be able
     * to call their callees, whatever found them, and the first step has no fallback. */
    bool suspicious;
    const struct unwind_rule *first_rule; /* Optional: in place of the first frame's own. */
};

/* Replaces the trace with `first`, whose registers these are, and its callers. `first` may be
 * NULL, for an address in no mapping. */
void walk_stack(const struct dump_walk *walk, struct site *first, const struct registers *registers,
                struct trace *trace);

/* Whether a suspicious walk went well enough to show that it started right. */
bool walk_checks_out(const struct trace *trace);
