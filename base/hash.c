#include "base/hash.h"

#include "base/cursor.h"
#include "base/vector.h"

uint64_t hash_bytes(const void *data, size_t size)
{
    const uint8_t *at = data;
    uint64_t hash = size;
    for (; size >= 8; at += 8, size -= 8) {
        hash = (hash ^ load_u64(at, false)) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 29;
    }
    uint64_t tail = 0;
    while (size)
        tail = tail << 8 | at[--size];
    return hash_combine(hash, tail);
}

void id_index_reserve(struct id_index *index, size_t added)
{
    if (added >= NO_ID / 2 - index->count)
        mem_exhausted();
    size_t capacity = index->capacity ?: 16;
    while (index->count + added > capacity / 4 * 3)
        capacity *= 2;
    if (capacity == index->capacity)
        return;
    struct id_slot *slots = NEW_ARRAY(struct id_slot, capacity);
    for (size_t i = 0; i < index->capacity; i++) {
        if (!index->slots[i].id_plus_one)
            continue;
        size_t at = index->slots[i].hash & (capacity - 1);
        while (slots[at].id_plus_one)
            at = (at + 1) & (capacity - 1);
        slots[at] = index->slots[i];
    }
    free(index->slots);
    index->slots = slots;
    index->capacity = capacity;
}

void id_index_free(struct id_index *index)
{
    free(index->slots);
    *index = (struct id_index){0};
}

/* Empties a slot, and moves up the later ones that probing could no longer reach. */
static void id_index_erase(struct id_index *index, const struct id_slot *slot)
{
    size_t mask = index->capacity - 1;
    size_t hole = slot - index->slots;
    for (size_t at = (hole + 1) & mask; index->slots[at].id_plus_one; at = (at + 1) & mask) {
        if (((at - index->slots[at].hash) & mask) >= ((at - hole) & mask)) {
            index->slots[hole] = index->slots[at];
            hole = at;
        }
    }
    index->slots[hole] = (struct id_slot){0};
    index->count--;
}

struct map_key {
    const struct map *map;
    uint64_t key;
};

static bool entry_matches(const void *key, uint32_t id)
{
    const struct map_key *wanted = key;
    return wanted->map->entries[id].key == wanted->key;
}

static struct id_slot *slot_of(const struct map *map, uint64_t key)
{
    return id_index_slot(&map->index, hash_u64(key), entry_matches, &(struct map_key){map, key});
}

union map_value *map_find(const struct map *map, uint64_t key)
{
    uint32_t id_plus_one = map->count ? slot_of(map, key)->id_plus_one : 0;
    return id_plus_one ? &map->entries[id_plus_one - 1].value : NULL;
}

union map_value *map_insert(struct map *map, uint64_t key)
{
    if (map->count == map->capacity)
        map->entries =
            vector_grow(map->entries, &map->capacity, map->count + 1, sizeof *map->entries);
    uint32_t id = id_index_intern(&map->index, hash_u64(key), entry_matches,
                                  &(struct map_key){map, key}, map->count);
    if (id == map->count)
        map->entries[map->count++] = (struct map_entry){.key = key};
    return &map->entries[id].value;
}

void map_remove(struct map *map, uint64_t key)
{
    if (!map_find(map, key))
        return;
    struct id_slot *slot = slot_of(map, key);
    uint32_t id = slot->id_plus_one - 1;
    id_index_erase(&map->index, slot);
    if (id != --map->count) {
        slot_of(map, map->entries[map->count].key)->id_plus_one = id + 1;
        map->entries[id] = map->entries[map->count];
    }
}

void map_free(struct map *map)
{
    free(map->entries);
    id_index_free(&map->index);
    *map = (struct map){0};
}
