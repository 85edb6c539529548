/* Adds traces to the caller indexes of their processes, many at a time and on several threads.
 *
 *  1. Runs of traces are taken apart into their frames, which are sorted by shard.
 *  2. Each shard's slots and calls are brought up to date.
 *  3. The slots that are new or have changed go into the index's other tables.
 *
 * Every table sees the same sequence for any number of threads. Zeroed is empty. */
#pragma once

#include "analyzer/stitch/caller_index.h"

struct indexing {
    VECTOR(struct queued_trace) traces;
    VECTOR(struct trace_run) runs; /* Those past `run_count` are kept for their memory. */
    size_t run_count, frames_in_run;
    struct shard_news *news; /* By shard. */
};

void indexing_free(struct indexing *indexing);

/* The index and the trace's frames must stay in place until indexing_run(). Frames whose CFA
 * is below `lowest_cfa` are left out. */
void indexing_queue(struct indexing *indexing, struct caller_index *index,
                    const struct sample_facts *facts, const struct trace_view *trace,
                    uint64_t lowest_cfa);
void indexing_run(struct indexing *indexing, unsigned threads);
