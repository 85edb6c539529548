#include "base/string_pool.h"

#include <string.h>

struct string_key {
    const struct string_pool *pool;
    struct pooled_string string;
};

static bool string_matches(const void *key, uint32_t id)
{
    const struct string_key *wanted = key;
    struct pooled_string held = string_pool_get(wanted->pool, id);
    return held.length == wanted->string.length &&
           memcmp(held.text, wanted->string.text, held.length) == 0;
}

string_id string_pool_add(struct string_pool *pool, const char *text, size_t length)
{
    if (!length)
        return 0;
    string_id next = string_pool_size(pool);
    string_id id = id_index_intern(&pool->index, hash_bytes(text, length), string_matches,
                                   &(struct string_key){pool, {text, length}}, next);
    if (id == next)
        VECTOR_PUSH(&pool->strings,
                    (struct pooled_string){arena_strndup(&pool->arena, text, length), length});
    return id;
}

string_id string_pool_add_text(struct string_pool *pool, const char *text)
{
    return text ? string_pool_add(pool, text, strlen(text)) : 0;
}

string_id string_pool_find(const struct string_pool *pool, const char *text, size_t length)
{
    string_id id = id_index_find(&pool->index, hash_bytes(text, length), string_matches,
                                 &(struct string_key){pool, {text, length}});
    return id == NO_ID ? 0 : id;
}

void string_pool_free(struct string_pool *pool)
{
    VECTOR_FREE(&pool->strings);
    id_index_free(&pool->index);
    arena_free(&pool->arena);
}
