#include "analyzer/stitch/cache.h"

#include <string.h>

#include "base/memory.h"

enum {
    FIRST_SETS = 4,
    /* Some set overflows long before the cache is full. Until one way in this many is taken, which
     * only unlucky keys come to, that evicts rather than doubles. */
    MIN_LOAD = 16,
};

void cache_free(struct cache *cache)
{
    free(cache->sets);
    free(cache->items);
}

static char *item_at(const struct cache *cache, size_t set, unsigned way)
{
    return cache->items + (set * CACHE_WAYS + way) * cache->item_size;
}

/* Each set splits in two, and every item keeps its way. */
static void grow(struct cache *cache)
{
    struct cache old = *cache;
    cache->set_count = old.set_count ? 2 * old.set_count : FIRST_SETS;
    cache->sets = NEW_ARRAY(struct cache_set, cache->set_count);
    cache->items = mem_resize(NULL, (size_t)cache->set_count * CACHE_WAYS, cache->item_size);
    for (size_t from = 0; from < old.set_count; from++) {
        for (unsigned way = 0; way < CACHE_WAYS; way++) {
            uint64_t key = old.sets[from].keys[way];
            size_t to = key >> 32 & (cache->set_count - 1);
            if (!key)
                continue;
            cache->sets[to].keys[way] = key;
            cache->sets[to].used[way] = old.sets[from].used[way];
            memcpy(item_at(cache, to, way), item_at(&old, from, way), cache->item_size);
        }
    }
    cache_free(&old);
}

void *cache_claim(struct cache *cache, uint64_t key, uint64_t now)
{
    if (!cache->set_count)
        grow(cache);
    for (;; grow(cache)) {
        size_t at = key >> 32 & (cache->set_count - 1);
        struct cache_set *set = &cache->sets[at];
        unsigned oldest = 0;
        for (unsigned way = 1; way < CACHE_WAYS; way++)
            if (set->used[way] < set->used[oldest])
                oldest = way;
        if (set->keys[oldest] && cache->set_count < cache->max_sets &&
            cache->claims >= cache->set_count * CACHE_WAYS / MIN_LOAD)
            continue;
        cache->claims += !set->keys[oldest];
        set->keys[oldest] = key | 1;
        set->used[oldest] = now;
        return item_at(cache, at, oldest);
    }
}
