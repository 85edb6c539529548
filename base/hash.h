/* Hash functions and the two hash tables. Zeroed tables are empty. Neither is thread-safe, and
 * neither has an order: output must never depend on where an entry lies. */
#pragma once

#include "base/common.h"

static inline uint64_t hash_u64(uint64_t value)
{
    value = (value ^ value >> 32) * 0x9e3779b97f4a7c15;
    value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9;
    return value ^ value >> 32;
}

static inline uint64_t hash_combine(uint64_t hash, uint64_t value)
{
    return hash_u64(hash * 0x2545f4914f6cdd1d + value);
}

/* The same on every host. */
uint64_t hash_bytes(const void *data, size_t size);

/* Finds items that the caller keeps in an array, by content: the means of all interning. */
struct id_index {
    struct id_slot {
        uint32_t hash, id_plus_one;
    } * slots;
    size_t capacity, count;
};

#define NO_ID UINT32_MAX

/* Whether the item with this id is the one that key describes. */
typedef bool id_matches(const void *key, uint32_t id);

/* Makes room for so many more items. */
void id_index_reserve(struct id_index *index, size_t added);
void id_index_free(struct id_index *index);

static inline struct id_slot *id_index_slot(const struct id_index *index, uint32_t hash,
                                            id_matches *matches, const void *key)
{
    for (size_t at = hash;; at++) {
        struct id_slot *slot = &index->slots[at & (index->capacity - 1)];
        if (!slot->id_plus_one || (slot->hash == hash && matches(key, slot->id_plus_one - 1)))
            return slot;
    }
}

/* The id of the matching item, or NO_ID. */
static inline uint32_t id_index_find(const struct id_index *index, uint64_t hash,
                                     id_matches *matches, const void *key)
{
    return index->count ? id_index_slot(index, hash, matches, key)->id_plus_one - 1 : NO_ID;
}

/* The id of the matching item. If there is none, enters and returns new_id, and the caller then
 * stores the item there. */
static inline uint32_t id_index_intern(struct id_index *index, uint64_t hash, id_matches *matches,
                                       const void *key, uint32_t new_id)
{
    if (UNLIKELY(index->count >= index->capacity / 4 * 3))
        id_index_reserve(index, 1);
    struct id_slot *slot = id_index_slot(index, hash, matches, key);
    if (!slot->id_plus_one) {
        *slot = (struct id_slot){hash, new_id + 1};
        index->count++;
    }
    return slot->id_plus_one - 1;
}

/* A map from any 64-bit key to a number or a pointer. */
union map_value {
    uint64_t number;
    void *pointer;
};

struct map {
    struct map_entry {
        uint64_t key;
        union map_value value;
    } * entries; /* The first `count` are the contents. */
    size_t count, capacity;
    struct id_index index;
};

/* The key's value or NULL. The pointer holds until the map next changes. */
union map_value *map_find(const struct map *map, uint64_t key);
/* As map_find, but a missing key is added with a zero value. */
union map_value *map_insert(struct map *map, uint64_t key);
void map_remove(struct map *map, uint64_t key);
void map_free(struct map *map);
