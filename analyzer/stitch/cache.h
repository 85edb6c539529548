/* A set-associative cache from 64-bit hashes to items. It starts small and doubles up to a limit.
 * From then on, a new key evicts the least recently used of the four in its set. */
#pragma once

#include "base/hash.h"

enum {
    CACHE_WAYS = 4,
    /* Most keys are never seen again. One that was found counts as this much more recent. */
    CACHE_HIT_BONUS = 1024,
};

/* One line of the processor's cache. Keys are long enough to stand for themselves. */
struct cache_set {
    uint64_t keys[CACHE_WAYS]; /* 0 if the way is free. */
    uint64_t used[CACHE_WAYS];
};

/* Set the first two members and zero the rest. */
struct cache {
    uint32_t item_size;
    uint32_t max_sets; /* A power of two. */

    uint32_t set_count, claims;
    struct cache_set *sets;
    char *items;
};

#define CACHE_OF(type, max_items) \
    ((struct cache){.item_size = sizeof(type), .max_sets = (max_items) / CACHE_WAYS})

void cache_free(struct cache *cache);

static inline size_t cache_bytes(const struct cache *cache)
{
    return cache->set_count * (sizeof *cache->sets + (size_t)CACHE_WAYS * cache->item_size);
}

/* Starts to load what cache_find() will read: the key's set, and the items of all its ways. */
__attribute__((always_inline)) static inline void cache_prefetch(const struct cache *cache,
                                                                 uint64_t key)
{
    if (!cache->set_count)
        return;
    size_t at = key >> 32 & (cache->set_count - 1), size = (size_t)CACHE_WAYS * cache->item_size;
    __builtin_prefetch(&cache->sets[at]);
    for (size_t offset = 0; offset < size; offset += sizeof *cache->sets)
        __builtin_prefetch(cache->items + at * size + offset);
}

/* The key's item or NULL. The pointer holds until the next claim. */
static inline void *cache_find(struct cache *cache, uint64_t key, uint64_t now)
{
    if (UNLIKELY(!cache->set_count))
        return NULL;
    size_t at = key >> 32 & (cache->set_count - 1);
    struct cache_set *set = &cache->sets[at];
    for (unsigned way = 0; way < CACHE_WAYS; way++) {
        if (set->keys[way] == (key | 1)) {
            set->used[way] = now + CACHE_HIT_BONUS;
            return cache->items + (at * CACHE_WAYS + way) * cache->item_size;
        }
    }
    return NULL;
}

/* The item for a key that is not in the cache, for the caller to fill. */
void *cache_claim(struct cache *cache, uint64_t key, uint64_t now) __attribute__((returns_nonnull));
