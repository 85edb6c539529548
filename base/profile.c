#include "base/profile.h"

#include <string.h>

/* Items are interned by their first `size` bytes, so those hold no padding. */
_Static_assert(sizeof(struct profile_event) == 8, "no padding");
_Static_assert(sizeof(struct profile_thread) == 16, "no padding");
_Static_assert(sizeof(struct location) == 32, "no padding");

enum {
    OBJECT_KEY = offsetof(struct profile_object, build_id) + sizeof(struct build_id),
    ENTRY_KEY = offsetof(struct profile_entry, flags) + sizeof(uint16_t),
};

struct item_key {
    const void *items, *item;
    size_t stride, size;
};

static inline bool item_matches(const void *key, uint32_t id)
{
    const struct item_key *wanted = key;
    return memcmp((const char *)wanted->items + id * wanted->stride, wanted->item, wanted->size) ==
           0;
}

#define INTERN(vector, index, added, key_size)                                                  \
    ({                                                                                          \
        struct item_key key_ = {.items = (vector)->items,                                       \
                                .item = (added),                                                \
                                .stride = sizeof *(added),                                      \
                                .size = (key_size)};                                            \
        uint32_t id_ = id_index_intern(index, hash_bytes(added, key_size), item_matches, &key_, \
                                       (vector)->count);                                        \
        if (id_ == (vector)->count)                                                             \
            VECTOR_PUSH(vector, *(added));                                                      \
        id_;                                                                                    \
    })

void profile_free(struct profile *profile)
{
    string_pool_free(&profile->strings);
    stack_tree_free(&profile->stacks);
    VECTOR_FREE(&profile->inputs);
    VECTOR_FREE(&profile->events);
    VECTOR_FREE(&profile->threads);
    VECTOR_FREE(&profile->objects);
    VECTOR_FREE(&profile->locations);
    free(profile_take_entries(profile));
    VECTOR_FREE(&profile->samples);
    VECTOR_FREE(&profile->switches);
    VECTOR_FREE(&profile->losses);
    id_index_free(&profile->event_index);
    id_index_free(&profile->thread_index);
    id_index_free(&profile->object_index);
    id_index_free(&profile->location_index);
}

void profile_reserve_locations(struct profile *profile, size_t count)
{
    VECTOR_RESERVE(&profile->locations, profile->locations.count + count);
    id_index_reserve(&profile->location_index, count);
}

static void free_entry_index(struct profile *profile)
{
    VECTOR_FREE(&profile->first_entries);
    id_index_free(&profile->entry_index);
    profile->indexed_entries = 0;
}

void profile_shrink(struct profile *profile)
{
    stack_tree_shrink(&profile->stacks);
    free_entry_index(profile);
}

uint32_t profile_add_event(struct profile *profile, struct profile_event event)
{
    return INTERN(&profile->events, &profile->event_index, &event, sizeof event);
}

uint32_t profile_add_thread(struct profile *profile, struct profile_thread thread)
{
    return INTERN(&profile->threads, &profile->thread_index, &thread, sizeof thread);
}

uint32_t profile_add_object(struct profile *profile, const struct profile_object *object)
{
    return INTERN(&profile->objects, &profile->object_index, object, OBJECT_KEY);
}

uint32_t profile_add_location(struct profile *profile, const struct location *location)
{
    return INTERN(&profile->locations, &profile->location_index, location, sizeof *location);
}

struct profile_entry *profile_take_entries(struct profile *profile)
{
    struct profile_entry *entries = TAKE(profile->entries.items);
    VECTOR_FREE(&profile->entries);
    free_entry_index(profile);
    return entries;
}

/* The id of an entry with the same key. If there is none, it enters and returns new_id. */
static inline uint32_t index_entry(struct profile *profile, const struct profile_entry *entry,
                                   uint32_t new_id)
{
    VECTOR_EXTEND_TO(&profile->first_entries, entry->stack);
    uint32_t *first = &profile->first_entries.items[entry->stack];
    if (!*first)
        *first = new_id + 1;
    else if (memcmp(&profile->entries.items[*first - 1], entry, ENTRY_KEY) != 0)
        return id_index_intern(&profile->entry_index, hash_bytes(entry, ENTRY_KEY), item_matches,
                               &(struct item_key){.items = profile->entries.items,
                                                  .item = entry,
                                                  .stride = sizeof *entry,
                                                  .size = ENTRY_KEY},
                               new_id);
    return *first - 1;
}

uint32_t profile_add_entry(struct profile *profile, const struct profile_entry *entry)
{
    size_t count = profile->entries.count;
    for (size_t id = profile->indexed_entries; UNLIKELY(id < count); id++)
        index_entry(profile, &profile->entries.items[id], id);
    uint32_t id = index_entry(profile, entry, count);
    if (id < count) {
        struct profile_entry *sum = &profile->entries.items[id];
        sum->weight = add_saturating(sum->weight, entry->weight);
        sum->samples = add_saturating(sum->samples, entry->samples);
    } else {
        VECTOR_PUSH(&profile->entries, *entry);
    }
    profile->indexed_entries = profile->entries.count;
    return id;
}

uint32_t profile_add_sample(struct profile *profile, const struct profile_entry *entry,
                            uint64_t time, int32_t cpu)
{
    uint32_t id = profile_add_entry(profile, entry);
    if (profile->keep_samples)
        VECTOR_PUSH(&profile->samples,
                    (struct profile_sample){
                        .time = time, .weight = entry->weight, .entry = id, .cpu = cpu});
    return id;
}
