/* The memory that records lie in, and when it is given back.
 *
 * A block is a buffer, or a part of a mapped input. It is held by the stream that fills it and
 * by each run of records in it that waits to be handed out. After that it lasts until the consumer
 * has released the last of those records. */
#pragma once

#include "base/vector.h"
#include "formats/input.h"

enum {
    PERF_BUFFER_SIZE = 256 << 10 /* Four of the largest records, so that few must be moved. */
};

struct perf_block {
    uint8_t *buffer; /* NULL for a part of a mapped input. */
    struct bytes bytes;
    size_t holders;
    uint64_t last_use; /* The mark after the last record that was handed out from it. */

    const struct input *input;
    struct perf_block *before, *after; /* The adjoining mapped blocks, while they last. */
    bool resident;
};

/* Zeroed is empty. */
struct perf_block_pool {
    VECTOR(struct perf_block *) retired, spare;
    size_t first_retired;
    uint64_t released;
    size_t resident; /* Mapped blocks that are in memory, as far as is known. */
    bool holds_dumps;
};

/* These return a block that is held once. */
struct perf_block *perf_block_buffer(struct perf_block_pool *pool, size_t size);
struct perf_block *perf_block_mapped(struct perf_block_pool *pool, const struct input *input,
                                     struct bytes bytes, struct perf_block *before);

/* The block has been scanned, and its records may now wait a long time for their turn. It is
 * evicted if enough others are resident: mapping it again costs less than reading it would. */
void perf_block_set_aside(struct perf_block_pool *pool, struct perf_block *block);

static inline void perf_block_use(struct perf_block_pool *pool, struct perf_block *block,
                                  uint64_t mark)
{
    block->last_use = mark;
    if (UNLIKELY(!block->resident)) {
        block->resident = true;
        pool->resident++;
    }
}

/* Accepts NULL. */
void perf_block_drop(struct perf_block_pool *pool, struct perf_block *block);
void perf_block_pool_release(struct perf_block_pool *pool, uint64_t mark);
/* Every block must have been dropped. */
void perf_block_pool_free(struct perf_block_pool *pool);
