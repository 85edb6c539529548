/* A set-associative cache of fixed size, whose items the caller keeps in an array. A new key
 * takes the place of the one that was used least recently among four. Zeroed is empty. */
#pragma once

#include "base/hash.h"

enum {
    CACHE_WAYS = 4
};

#define CACHE_MISS SIZE_MAX

/* One line of the processor's cache. Keys are hashes, and long enough to stand for themselves. */
struct cache_set {
    uint64_t keys[CACHE_WAYS];
    uint64_t used[CACHE_WAYS];
};

/* The number of sets is a power of two. */
#define CACHE(type, set_count)                \
    struct {                                  \
        struct cache_set sets[set_count];     \
        type items[CACHE_WAYS * (set_count)]; \
    }

static inline size_t cache_find(struct cache_set *sets, size_t count, uint64_t key, uint64_t now)
{
    size_t at = key >> 32 & (count - 1);
    for (unsigned way = 0; way < CACHE_WAYS; way++) {
        if (sets[at].keys[way] == (key | 1)) {
            sets[at].used[way] = now;
            return at * CACHE_WAYS + way;
        }
    }
    return CACHE_MISS;
}

static inline size_t cache_claim(struct cache_set *sets, size_t count, uint64_t key, uint64_t now)
{
    size_t at = key >> 32 & (count - 1);
    unsigned oldest = 0;
    for (unsigned way = 1; way < CACHE_WAYS; way++)
        if (sets[at].used[way] < sets[at].used[oldest])
            oldest = way;
    sets[at].keys[oldest] = key | 1;
    sets[at].used[oldest] = now;
    return at * CACHE_WAYS + oldest;
}

/* A pointer to the key's item, or NULL. */
#define CACHE_FIND(cache, key, now)                                                   \
    ({                                                                                \
        size_t index_ = cache_find((cache)->sets, COUNT_OF((cache)->sets), key, now); \
        index_ == CACHE_MISS ? NULL : &(cache)->items[index_];                        \
    })

/* A pointer to the item for a key that is not there. It still holds what it held. */
#define CACHE_CLAIM(cache, key, now) \
    (&(cache)->items[cache_claim((cache)->sets, COUNT_OF((cache)->sets), key, now)])
