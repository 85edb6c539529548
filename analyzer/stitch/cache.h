/* A set-associative cache from 64-bit hashes to items. It starts small and doubles up to a limit.
 * From then on, a new key evicts the least recently used of the four in its set.
 *
 * Several threads may find items at once, if none claims one and all give the same time. */
#pragma once

#include <stdatomic.h>

#include "base/hash.h"
#include "base/memory.h"

enum {
    CACHE_WAYS = 4,
    /* Most keys are never seen again. One that was found counts as this much more recent. */
    CACHE_HIT_BONUS = 1024,
};

/* One line of the processor's cache. Keys are long enough to stand for themselves. */
struct cache_set {
    uint64_t keys[CACHE_WAYS]; /* 0 if the way is free. */
    /* Where the time wraps around, items are only evicted too early for a while. */
    _Atomic uint32_t used[CACHE_WAYS];
    uint32_t items[CACHE_WAYS];
};

/* Set the first two members and zero the rest. */
struct cache {
    uint32_t item_size;
    uint32_t max_sets; /* A power of two. */

    /* Most ways are free until the cache has its full size, so they have no item of their own. */
    uint32_t set_count, item_count;
    struct cache_set *sets;
    char *items; /* There is room for the next power of two. */
};

#define CACHE_OF(type, max_items) \
    ((struct cache){.item_size = sizeof(type), .max_sets = (max_items) / CACHE_WAYS})

void cache_free(struct cache *cache);

static inline size_t cache_bytes(const struct cache *cache)
{
    return cache->set_count * sizeof *cache->sets + (size_t)cache->item_count * cache->item_size;
}

/* The cache must not be empty. */
static inline struct cache_set *cache_set_of(const struct cache *cache, uint64_t key)
{
    return &cache->sets[key >> 32 & (cache->set_count - 1)];
}

static inline void *cache_item(const struct cache *cache, const struct cache_set *set, unsigned way)
{
    return cache->items + (size_t)set->items[way] * cache->item_size;
}

/* The key's way, or CACHE_WAYS. Branches would be mispredicted here, and in the next function. */
static inline unsigned cache_way_of(const struct cache_set *set, uint64_t key)
{
    key |= 1;
    return __builtin_ctz((set->keys[0] == key) | (set->keys[1] == key) << 1 |
                         (set->keys[2] == key) << 2 | (set->keys[3] == key) << 3 | 1 << CACHE_WAYS);
}

static inline unsigned cache_oldest_way(const struct cache_set *set)
{
    uint64_t oldest = UINT64_MAX;
#pragma GCC unroll 4
    for (unsigned way = 0; way < CACHE_WAYS; way++) {
        uint64_t used = atomic_load_explicit(&set->used[way], memory_order_relaxed);
        oldest = min_u64(oldest, used * CACHE_WAYS + way);
    }
    return oldest % CACHE_WAYS;
}

/* These two start to load the key's set, and then the item that it has or would get. */
static inline void cache_prefetch_set(const struct cache *cache, uint64_t key)
{
    if (LIKELY(cache->set_count))
        __builtin_prefetch(cache_set_of(cache, key), 1);
}

static inline void cache_prefetch_item(const struct cache *cache, uint64_t key)
{
    if (UNLIKELY(!cache->set_count))
        return;
    const struct cache_set *set = cache_set_of(cache, key);
    unsigned way = cache_way_of(set, key), oldest = cache_oldest_way(set);
    __builtin_prefetch(cache_item(cache, set, way % CACHE_WAYS + way / CACHE_WAYS * oldest), 1);
}

/* The key's item or NULL. The pointer holds until the next claim. */
static inline void *cache_find(const struct cache *cache, uint64_t key, uint32_t now)
{
    if (UNLIKELY(!cache->set_count))
        return NULL;
    struct cache_set *set = cache_set_of(cache, key);
    unsigned way = cache_way_of(set, key);
    if (way == CACHE_WAYS)
        return NULL;
    /* Threads that find the same item would otherwise take its line from each other. */
    if (atomic_load_explicit(&set->used[way], memory_order_relaxed) != now + CACHE_HIT_BONUS)
        atomic_store_explicit(&set->used[way], now + CACHE_HIT_BONUS, memory_order_relaxed);
    return cache_item(cache, set, way);
}

/* Gives the key's set a free way, unless the cache is too large or too empty to grow. */
void cache_make_room(struct cache *cache, uint64_t key);
/* Returns the new item's number. */
uint32_t cache_add_item(struct cache *cache);

/* The item for a key that is not in the cache, for the caller to fill. */
static inline void *cache_claim(struct cache *cache, uint64_t key, uint32_t now)
{
    if (UNLIKELY(cache->set_count < cache->max_sets))
        cache_make_room(cache, key);
    struct cache_set *set = cache_set_of(cache, key);
    unsigned way = cache_oldest_way(set);
    if (!set->keys[way])
        set->items[way] = cache_add_item(cache);
    set->keys[way] = key | 1;
    atomic_store_explicit(&set->used[way], now, memory_order_relaxed);
    return cache_item(cache, set, way);
}
