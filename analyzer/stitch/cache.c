#include "analyzer/stitch/cache.h"

#include <string.h>

enum {
    /* Some set overflows long before the cache is full. Until one way in this many is taken, which
     * only unlucky keys come to, that evicts rather than doubles. */
    MIN_LOAD = 16,
};

void cache_free(struct cache *cache)
{
    free(cache->sets);
}

/* Each set splits in two, and every item keeps its way. */
static void grow(struct cache *cache)
{
    struct cache old = *cache;
    cache->set_count = old.set_count ? 2 * old.set_count : 1;
    cache->sets = mem_alloc_lines(1, cache_bytes(cache));
    cache->items = (char *)(cache->sets + cache->set_count);
    for (size_t from = 0; from < old.set_count; from++) {
        for (unsigned way = 0; way < CACHE_WAYS; way++) {
            uint64_t key = old.sets[from].keys[way];
            size_t to = cache_set_of(cache, key);
            if (!key)
                continue;
            cache->sets[to].keys[way] = key;
            atomic_init(&cache->sets[to].used[way], old.sets[from].used[way]);
            memcpy(cache_item(cache, to, way), cache_item(&old, from, way), cache->item_size);
        }
    }
    cache_free(&old);
}

static bool is_full(const struct cache *cache, uint64_t key)
{
    const struct cache_set *set = &cache->sets[cache_set_of(cache, key)];
    return set->keys[cache_oldest_way(set)];
}

void cache_make_room(struct cache *cache, uint64_t key)
{
    while (!cache->set_count || (is_full(cache, key) && cache->set_count < cache->max_sets &&
                                 cache->claims >= cache->set_count * CACHE_WAYS / MIN_LOAD))
        grow(cache);
    cache->claims += !is_full(cache, key);
}
