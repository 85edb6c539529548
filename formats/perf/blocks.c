#include "formats/perf/blocks.h"

#include <string.h>

/* Mapping a block again costs little beside the work on its records, unless those are mostly
 * stack dumps. */
enum {
    RESIDENT_BLOCKS = 3,
    RESIDENT_BLOCKS_OF_DUMPS = 10,
};

struct perf_block *perf_block_buffer(struct perf_block_pool *pool, size_t size)
{
    struct perf_block *block;
    if (size == PERF_BUFFER_SIZE && pool->spare.count) {
        block = pool->spare.items[--pool->spare.count];
    } else {
        block = NEW(struct perf_block);
        block->buffer = mem_resize(NULL, size, 1);
    }
    *block = (struct perf_block){
        .buffer = block->buffer, .bytes = {block->buffer, size}, .holders = 1, .resident = true};
    return block;
}

struct perf_block *perf_block_mapped(struct perf_block_pool *pool, const struct input *input,
                                     struct bytes bytes, struct perf_block *before)
{
    struct perf_block *block = NEW(struct perf_block);
    *block = (struct perf_block){.bytes = bytes, .holders = 1, .input = input};
    if (before && before->bytes.data + before->bytes.size == bytes.data) {
        block->before = before;
        before->after = block;
    }
    perf_block_use(pool, block, 0);
    return block;
}

static void evict(struct perf_block_pool *pool, struct perf_block *block)
{
    /* The last record may reach into the next block, and bring it back after its own end. */
    struct bytes bytes = block->bytes;
    if (!block->after)
        bytes.size += INPUT_EVICT_UNIT;
    input_evict(block->input, bytes);
    pool->resident -= block->resident;
    block->resident = false;
}

void perf_block_set_aside(struct perf_block_pool *pool, struct perf_block *block)
{
    if (block->holders > 1 && !block->last_use &&
        pool->resident > (pool->holds_dumps ? RESIDENT_BLOCKS_OF_DUMPS : RESIDENT_BLOCKS))
        evict(pool, block);
}

static void give_back(struct perf_block_pool *pool, struct perf_block *block)
{
    if (block->buffer && block->bytes.size == PERF_BUFFER_SIZE) {
        VECTOR_PUSH(&pool->spare, block);
        return;
    }
    if (!block->buffer)
        evict(pool, block);
    if (block->before)
        block->before->after = NULL;
    if (block->after)
        block->after->before = NULL;
    free(block->buffer);
    free(block);
}

void perf_block_drop(struct perf_block_pool *pool, struct perf_block *block)
{
    if (!block || --block->holders)
        return;
    if (block->last_use <= pool->released)
        give_back(pool, block);
    else
        VECTOR_PUSH(&pool->retired, block);
}

void perf_block_pool_release(struct perf_block_pool *pool, uint64_t mark)
{
    pool->released = max_u64(pool->released, mark);
    struct perf_block **retired = pool->retired.items;
    while (pool->first_retired < pool->retired.count &&
           retired[pool->first_retired]->last_use <= pool->released)
        give_back(pool, retired[pool->first_retired++]);
    if (pool->first_retired > pool->retired.count / 2) {
        VECTOR_DROP_FIRST(&pool->retired, pool->first_retired);
        pool->first_retired = 0;
    }
}

void perf_block_pool_free(struct perf_block_pool *pool)
{
    perf_block_pool_release(pool, UINT64_MAX);
    VECTOR_EACH (block, &pool->spare) {
        free((*block)->buffer);
        free(*block);
    }
    VECTOR_FREE(&pool->spare);
    VECTOR_FREE(&pool->retired);
}
