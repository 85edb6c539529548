/* Runs a recording's samples through unwinding and stitching on several threads.
 *
 *     feeder  ->  unwinder  ->  stitcher  ->  sink
 *
 * Any number of threads unwind. The other stages take the batches in order, each on one thread at a
 * time, and the stitcher shares out its steps. A thread does whichever is ready, and prefers those
 * that cannot be shared. What the sink sees is the same for any number of threads. */
#pragma once

#include "analyzer/feeder.h"
#include "analyzer/stack_codes.h"

struct batch_sink {
    void (*take)(void *context, const struct trace_batch *batch, struct stack_codes *codes);
    void *context;
};

void pipeline_run(struct feeder *feeder, unsigned threads, bool stitches, struct batch_sink sink);
