/* The names of a view's frames as safe text (base/text.h), interned. Each is made only once. */
#pragma once

#include "render/view.h"

enum name_escaping {
    ESCAPE_SAFE,
    ESCAPE_FOLDED, /* Also ':' for ';'. Folded output needs this. */
};

struct name_cache {
    const struct view *view;
    enum name_escaping escaping;
    struct string_pool *names;
    struct writer raw, escaped;
    /* Both hold an id in `names` plus one, or 0 until it is needed. */
    string_id *of_location;
    string_id *of_plain_name; /* By the profile's string, for names shown unchanged. */
};

/* The pool stays the caller's. */
struct name_cache name_cache_create(const struct view *view, enum name_escaping escaping,
                                    struct string_pool *names);
void name_cache_free(struct name_cache *cache);

/* 0 if the entry has no such root frame. */
string_id cached_root_name(struct name_cache *cache, const struct profile_entry *entry,
                           enum root_frame root);

string_id name_cache_add(struct name_cache *cache, uint32_t location);

static inline string_id cached_frame_name(struct name_cache *cache, uint32_t location)
{
    if (UNLIKELY(!cache->of_location[location]))
        cache->of_location[location] = name_cache_add(cache, location) + 1;
    return cache->of_location[location] - 1;
}
