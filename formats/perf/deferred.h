/* Deferred call chains (Linux 6.19). The kernel walks the user stack only when the thread leaves
 * the kernel, so a sample ends with a cookie, and the chain follows in a record of its own that
 * serves all the samples with that cookie. This holds the samples back and joins them to it.
 * Zeroed is empty. */
#pragma once

#include "base/hash.h"
#include "formats/perf/blocks.h"
#include "formats/perf/record.h"

/* A record whose body is in a block that is held for it. */
struct perf_kept_record {
    struct perf_record record;
    struct perf_block *block;
};

struct perf_deferred {
    struct map waiting; /* By thread. */
    size_t waiting_bytes;
    VECTOR(struct perf_kept_record) ready;
    size_t next_ready;
    struct perf_kept_record chain; /* For those that are ready. It has no block if none came. */
};

/* Whether it took the record, to hand it out later or because it is a chain. Call it for each
 * record in time order, while none is ready. */
bool perf_deferred_take(struct perf_deferred *deferred, struct perf_block_pool *pool,
                        const struct perf_record *record);
/* Gives up waiting, at the end of the recording. Returns whether there was anything. */
bool perf_deferred_flush(struct perf_deferred *deferred, struct perf_block_pool *pool);

static inline bool perf_deferred_is_ready(const struct perf_deferred *deferred)
{
    return deferred->next_ready < deferred->ready.count;
}

/* The caller drops the block. */
struct perf_kept_record perf_deferred_next(struct perf_deferred *deferred,
                                           struct perf_block_pool *pool);
void perf_deferred_free(struct perf_deferred *deferred, struct perf_block_pool *pool);
