/* Checks the call chain that the kernel made by following frame pointers (`perf record -g`).
 *
 * The kernel cannot tell a frame pointer from any other number in that register. The code and its
 * unwind tables can: they show which entries are return addresses, and which functions had no frame
 * record, so that the kernel passed over their callers. */
#pragma once

#include "analyzer/unwind/dump/stack_dump.h"
#include "analyzer/unwind/evidence.h"
#include "analyzer/unwind/locator.h"
#include "analyzer/unwind/trace.h"
#include "formats/perf/sample.h"

struct call_chain {
    struct locator *locator;
    struct evidence *evidence;
    struct perf_words entries;         /* At least the sampled address. */
    bool at_limit;                     /* The kernel stopped because the chain was full. */
    bool has_generated_code;           /* The process has, so it may run a language runtime. */
    const struct arch *arch;           /* Or NULL. */
    const struct registers *registers; /* Any that were recorded. */
};

/* Replaces the trace with the frames that the chain is evidence for. */
void chain_check(const struct call_chain *chain, struct trace *trace);
