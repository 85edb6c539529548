/* Continues stacks that ran off the end of their dump, from what other samples show.
 *
 * It holds batches back for a while, so that later samples can serve too, and works in steps that
 * the recording fixes. A step indexes the samples that have come since the last one, and then
 * continues those that have waited long enough. Both are shared among threads, and neither depends
 * on how. Its tables have a fixed size. */
#pragma once

#include "analyzer/trace_batch.h"

enum {
    STITCHER_MAX_BATCHES = 768 /* It never holds more. */
};

struct stitcher *stitcher_create(unsigned threads);
void stitcher_destroy(struct stitcher *stitcher);
DEFINE_CLEANUP(struct stitcher *, stitcher_destroy)

/* Takes the recording's next batch, which must stay in place until it is finished. Returns how many
 * batches this call has finished. They finish in the order they came, and all do with the last. */
size_t stitcher_add(struct stitcher *stitcher, struct trace_batch *batch, bool is_last);
