/* Checks the call chain that the kernel made by following frame pointers (`perf record -g`).
 *
 * The kernel cannot tell a frame pointer from any other number in that register. The binaries can:
 * they show which entries are return addresses, and which functions had no frame record, so that
 * their callers were passed over. */
#pragma once

#include "analyzer/unwind/dump/step.h"
#include "analyzer/unwind/evidence.h"
#include "analyzer/unwind/locator.h"
#include "analyzer/unwind/trace.h"
#include "formats/perf/sample.h"

struct chain {
    struct locator *locator;
    struct evidence *evidence;
    struct perf_words entries; /* At least the sampled address. */
    bool at_limit;
    const struct arch *arch;           /* Or NULL. */
    const struct registers *registers; /* Any that were recorded. */
};

/* Replaces the trace with what the chain supports. */
void chain_check(const struct chain *chain, struct trace *trace);
