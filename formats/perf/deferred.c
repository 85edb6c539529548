#include "formats/perf/deferred.h"

#include "formats/perf/layout.h"
#include "formats/perf/sample.h"

enum {
    WAITING_BYTES_MAX = 64 << 20 /* Bounds the memory if the chains never come. */
};

/* A thread's samples from one stay in the kernel. */
struct waiting {
    uint64_t cookie;
    VECTOR(struct perf_kept_record) samples;
};

static struct perf_kept_record keep(struct perf_block_pool *pool, const struct perf_record *record)
{
    struct perf_kept_record kept = {*record, perf_block_buffer(pool, record->size)};
    kept.record.body = memcpy(kept.block->buffer, record->body, record->size);
    return kept;
}

static size_t cost_of(const struct perf_record *record)
{
    return record->size + sizeof(struct perf_block) + sizeof(struct perf_kept_record);
}

static void make_ready(struct perf_deferred *deferred, struct waiting *waiting)
{
    VECTOR_EACH (sample, &waiting->samples) {
        deferred->waiting_bytes -= cost_of(&sample->record);
        VECTOR_PUSH(&deferred->ready, *sample);
    }
    VECTOR_FREE(&waiting->samples);
    free(waiting);
}

static void start_over(struct perf_deferred *deferred, struct perf_block_pool *pool)
{
    deferred->ready.count = deferred->next_ready = 0;
    perf_block_drop(pool, TAKE(deferred->chain.block));
}

static struct waiting *waiting_of(const struct perf_deferred *deferred, uint32_t tid)
{
    union map_value *found = map_find(&deferred->waiting, tid);
    return found ? found->pointer : NULL;
}

static void end_wait(struct perf_deferred *deferred, uint32_t tid)
{
    make_ready(deferred, waiting_of(deferred, tid));
    map_remove(&deferred->waiting, tid);
}

static bool take_sample(struct perf_deferred *deferred, struct perf_block_pool *pool,
                        const struct perf_record *record)
{
    struct perf_sample sample;
    if (!perf_sample_parse(record, &sample) || !sample.deferred)
        return false;
    start_over(deferred, pool);
    struct waiting *waiting = waiting_of(deferred, sample.tid);
    if (deferred->waiting_bytes > WAITING_BYTES_MAX)
        perf_deferred_flush(deferred, pool);
    else if (waiting && waiting->cookie != sample.cookie)
        end_wait(deferred, sample.tid); /* Their chain was lost. */

    union map_value *slot = map_insert(&deferred->waiting, sample.tid);
    if (!slot->pointer)
        slot->pointer = NEW(struct waiting);
    waiting = slot->pointer;
    waiting->cookie = sample.cookie;
    VECTOR_PUSH(&waiting->samples, keep(pool, record));
    deferred->waiting_bytes += cost_of(record);
    return true;
}

static void take_chain(struct perf_deferred *deferred, struct perf_block_pool *pool,
                       const struct perf_record *record)
{
    uint32_t tid = perf_record_origin(record).tid;
    struct waiting *waiting = waiting_of(deferred, tid);
    struct cursor cursor = perf_record_cursor(record);
    if (!waiting || waiting->cookie != cursor_u64(&cursor))
        return;
    start_over(deferred, pool);
    end_wait(deferred, tid);
    deferred->chain = keep(pool, record);
}

/* A thread's waiting samples are handed out before its EXIT record, while it still has a name. */
static bool take_exit(struct perf_deferred *deferred, struct perf_block_pool *pool,
                      const struct perf_record *record)
{
    struct perf_task task;
    if (!perf_decode_task(record, &task) || !waiting_of(deferred, task.tid))
        return false;
    start_over(deferred, pool);
    end_wait(deferred, task.tid);
    VECTOR_PUSH(&deferred->ready, keep(pool, record));
    return true;
}

bool perf_deferred_take(struct perf_deferred *deferred, struct perf_block_pool *pool,
                        const struct perf_record *record)
{
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        return record->event->attr.defer_callchain && take_sample(deferred, pool, record);
    case PERF_RECORD_CALLCHAIN_DEFERRED:
        take_chain(deferred, pool, record);
        return true;
    case PERF_RECORD_EXIT:
        return take_exit(deferred, pool, record);
    default:
        return false;
    }
}

/* By time, then by content, so that the order does not depend on the hash table. */
static int compare_kept(const void *left, const void *right)
{
    const struct perf_record *a = &((const struct perf_kept_record *)left)->record;
    const struct perf_record *b = &((const struct perf_kept_record *)right)->record;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return a->size != b->size ? COMPARE(a->size, b->size) : memcmp(a->body, b->body, a->size);
}

bool perf_deferred_flush(struct perf_deferred *deferred, struct perf_block_pool *pool)
{
    start_over(deferred, pool);
    for (size_t i = 0; i < deferred->waiting.count; i++)
        make_ready(deferred, deferred->waiting.entries[i].value.pointer);
    map_free(&deferred->waiting);
    deferred->waiting = (struct map){0};
    VECTOR_SORT(&deferred->ready, compare_kept);
    return deferred->ready.count;
}

static uint8_t *put_word(uint8_t *at, uint64_t value, bool big_endian)
{
    value = load_u64((const uint8_t *)&value, big_endian);
    return mempcpy(at, &value, sizeof value);
}

/* The marker and the cookie give way to a user marker and the addresses. */
static struct perf_kept_record join(struct perf_block_pool *pool, const struct perf_record *record,
                                    struct bytes addresses)
{
    struct perf_sample sample;
    perf_sample_parse(record, &sample);
    struct perf_words chain = sample.callchain;
    const uint8_t *rest = chain.data + 8 * (chain.count + 1);
    struct perf_kept_record joined = {.record = *record};
    joined.record.size = record->size - 8 + addresses.size;
    joined.block = perf_block_buffer(pool, joined.record.size);
    joined.record.body = joined.block->buffer;

    uint8_t *at = mempcpy(joined.block->buffer, record->body, chain.data - 8 - record->body);
    at = put_word(at, chain.count + addresses.size / 8, chain.big_endian);
    at = mempcpy(at, chain.data, 8 * (chain.count - 1));
    at = put_word(at, PERF_CONTEXT_USER, chain.big_endian);
    at = mempcpy(at, addresses.data, addresses.size);
    memcpy(at, rest, record->body + record->size - rest);
    return joined;
}

struct perf_kept_record perf_deferred_next(struct perf_deferred *deferred,
                                           struct perf_block_pool *pool)
{
    struct perf_kept_record kept = deferred->ready.items[deferred->next_ready++];
    if (!deferred->chain.block)
        return kept;
    struct cursor cursor = perf_record_cursor(&deferred->chain.record);
    cursor_skip(&cursor, 8); /* cookie */
    struct bytes addresses = cursor_array(&cursor, cursor_u64(&cursor), 8);
    if (!addresses.size)
        return kept;
    struct perf_kept_record joined = join(pool, &kept.record, addresses);
    perf_block_drop(pool, kept.block);
    return joined;
}

void perf_deferred_free(struct perf_deferred *deferred, struct perf_block_pool *pool)
{
    do {
        while (perf_deferred_is_ready(deferred))
            perf_block_drop(pool, deferred->ready.items[deferred->next_ready++].block);
    } while (perf_deferred_flush(deferred, pool));
    VECTOR_FREE(&deferred->ready);
}
