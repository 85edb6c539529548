/* Results by range of addresses, shared between threads. They are made outside the lock, so two
 * threads may make the same one; the first to finish is kept. */
#pragma once

#include "base/hash.h"
#include "base/parallel.h"

struct memo {
    pthread_mutex_t lock;
    struct map results;
    void (*destroy)(void *result);
};

static inline struct memo memo_with(void (*destroy)(void *result))
{
    return (struct memo){.lock = PTHREAD_MUTEX_INITIALIZER, .destroy = destroy};
}

static inline void memo_free(struct memo *memo)
{
    for (size_t i = 0; i < memo->results.count; i++)
        memo->destroy(memo->results.entries[i].value.pointer);
    map_free(&memo->results);
}

/* Ranges may share a start, as a function and its first part do. */
static inline uint64_t memo_key(struct range range)
{
    return hash_combine(hash_u64(range.start), range.end);
}

static inline void *memo_find(struct memo *memo, struct range range)
{
    SCOPED_LOCK(&memo->lock);
    union map_value *found = map_find(&memo->results, memo_key(range));
    return found ? found->pointer : NULL;
}

/* Takes over the result, and returns the one that is kept. */
static inline void *memo_keep(struct memo *memo, struct range range, void *result)
{
    SCOPED_LOCK(&memo->lock);
    union map_value *kept = map_insert(&memo->results, memo_key(range));
    if (kept->pointer)
        memo->destroy(result);
    else
        kept->pointer = result;
    return kept->pointer;
}
