#include "analyzer/stitch/cache.h"

enum {
    /* Some set overflows long before the cache is full. Until one way in this many is taken, which
     * only unlucky keys come to, that evicts rather than doubles. */
    MIN_LOAD = 16,
};

void cache_free(struct cache *cache)
{
    free(cache->sets);
    free(cache->items);
}

/* Each set splits in two, and every item keeps its way. */
static void grow(struct cache *cache)
{
    AUTO_FREE struct cache_set *old = cache->sets;
    size_t old_count = cache->set_count;
    cache->set_count = old_count ? 2 * old_count : 1;
    cache->sets = mem_alloc_lines(cache->set_count, sizeof *cache->sets);
    for (size_t from = 0; from < old_count; from++) {
        for (unsigned way = 0; way < CACHE_WAYS; way++) {
            uint64_t key = old[from].keys[way];
            if (!key)
                continue;
            struct cache_set *to = cache_set_of(cache, key);
            to->keys[way] = key;
            atomic_init(&to->used[way], old[from].used[way]);
            to->items[way] = old[from].items[way];
        }
    }
}

static bool is_full(const struct cache_set *set)
{
    return set->keys[cache_oldest_way(set)];
}

void cache_make_room(struct cache *cache, uint64_t key)
{
    while (!cache->set_count ||
           (is_full(cache_set_of(cache, key)) && cache->set_count < cache->max_sets &&
            cache->item_count >= cache->set_count * CACHE_WAYS / MIN_LOAD))
        grow(cache);
}

uint32_t cache_add_item(struct cache *cache)
{
    uint32_t count = cache->item_count++;
    if (!(count & (count - 1)))
        cache->items = mem_resize(cache->items, count ? 2 * count : 1, cache->item_size);
    return count;
}
