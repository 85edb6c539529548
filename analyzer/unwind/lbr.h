/* Stacks from the processor's own record of calls (`perf record --call-graph lbr`). It holds the
 * innermost calls exactly, but no more than a few dozen. */
#pragma once

#include "analyzer/unwind/evidence.h"
#include "analyzer/unwind/locator.h"
#include "analyzer/unwind/trace.h"
#include "formats/perf/sample.h"

/* The trace holds at least the user's innermost frame, with what a dump or a chain gave. This joins
 * it with the sample's calls where the two overlap. `spare` is room to work in. */
void lbr_merge(struct locator *locator, struct evidence *evidence, const struct perf_sample *sample,
               struct trace *spare, struct trace *trace);
