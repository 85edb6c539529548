/* Stacks from the processor's own record of calls (`perf record --call-graph lbr`). It holds the
 * innermost calls exactly, but no more than a few dozen. */
#pragma once

#include "analyzer/unwind/evidence.h"
#include "analyzer/unwind/locator.h"
#include "analyzer/unwind/trace.h"
#include "formats/perf/sample.h"

/* `trace` holds the user frames that a dump or a chain gave, if any. This joins them with the
 * sample's recorded calls where the two overlap. `spare` is scratch space. */
void lbr_merge(struct locator *locator, struct evidence *evidence, const struct perf_sample *sample,
               struct trace *spare, struct trace *trace);
