/* Runs a recording's samples through unwinding on several threads.
 *
 *     feeder (one at a time)  ->  unwinder (all at once)  ->  sink (one at a time, in order)
 *
 * Each thread takes a batch from the feeder in turn, and unwinds it. The first thread also runs the
 * sink whenever the oldest batch is ready, so the sink's tables stay in one core's cache, and what
 * it sees is the same for any number of threads. */
#pragma once

#include "analyzer/feeder.h"
#include "analyzer/unwind/trace.h"

void pipeline_run(struct feeder *feeder, unsigned threads, struct trace_sink sink);
