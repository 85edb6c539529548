#include "render/name_cache.h"

#include "base/text.h"

struct name_cache name_cache_create(const struct view *view, enum name_escaping escaping,
                                    struct string_pool *names)
{
    return (struct name_cache){
        .view = view,
        .escaping = escaping,
        .names = names,
        .of_location = NEW_ARRAY(string_id, view->profile->locations.count),
        .of_plain_name = NEW_ARRAY(string_id, string_pool_size(&view->profile->strings)),
    };
}

void name_cache_free(struct name_cache *cache)
{
    writer_free(&cache->raw);
    writer_free(&cache->escaped);
    free(cache->of_location);
    free(cache->of_plain_name);
}

static string_id escape_raw_name(struct name_cache *cache)
{
    cache->escaped.size = 0;
    const char *raw = writer_text(&cache->raw);
    if (cache->escaping == ESCAPE_FOLDED)
        write_folded_frame(&cache->escaped, raw, cache->raw.size);
    else
        write_safe_bytes(&cache->escaped, raw, cache->raw.size);
    return string_pool_add(cache->names, cache->escaped.data, cache->escaped.size);
}

string_id cached_root_name(struct name_cache *cache, const struct profile_entry *entry,
                           enum root_frame root)
{
    cache->raw.size = 0;
    write_root_name(&cache->raw, &cache->view->naming, cache->view->profile, entry, root);
    return escape_raw_name(cache);
}

static string_id make_frame_name(struct name_cache *cache, const struct location *frame)
{
    cache->raw.size = 0;
    write_frame_name(&cache->raw, &cache->view->naming, cache->view->profile, frame);
    return escape_raw_name(cache);
}

string_id name_cache_add(struct name_cache *cache, uint32_t location)
{
    const struct location *frame = &cache->view->profile->locations.items[location];
    if (naming_may_change(&cache->view->naming, frame))
        return make_frame_name(cache, frame);
    if (!cache->of_plain_name[frame->name])
        cache->of_plain_name[frame->name] = make_frame_name(cache, frame) + 1;
    return cache->of_plain_name[frame->name] - 1;
}
