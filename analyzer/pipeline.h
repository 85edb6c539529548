/* Runs a recording's samples through unwinding on several threads.
 *
 *     feeder (one at a time)  ->  unwinder (all at once)  ->  sink (one at a time, in order)
 *
 * Each thread does whichever of these is ready, and prefers the two that cannot be shared. Only the
 * calling thread runs the sink, so the sink's tables stay in one core's cache. What it sees is the
 * same for any number of threads. */
#pragma once

#include "analyzer/feeder.h"
#include "analyzer/unwind/trace.h"

void pipeline_run(struct feeder *feeder, unsigned threads, struct trace_sink sink);
