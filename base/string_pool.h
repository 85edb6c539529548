/* Interned strings: equal text, equal id. Ids count up from 0, which is always "". Zeroed is
 * empty. Text stays where it is until the pool is freed. Not thread-safe. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/vector.h"

typedef uint32_t string_id;

struct pooled_string {
    const char *text; /* Terminated. */
    size_t length;
};

struct string_pool {
    VECTOR(struct pooled_string) strings; /* Id n is at n - 1. */
    struct id_index index;
    struct arena arena;
};

string_id string_pool_add(struct string_pool *pool, const char *text, size_t length);
/* NULL counts as "". */
string_id string_pool_add_text(struct string_pool *pool, const char *text);
/* The id of the text if the pool has it, else 0. */
string_id string_pool_find(const struct string_pool *pool, const char *text, size_t length);
void string_pool_free(struct string_pool *pool);

static inline struct pooled_string string_pool_get(const struct string_pool *pool, string_id id)
{
    return id ? pool->strings.items[id - 1] : (struct pooled_string){"", 0};
}

/* One more than the largest id. */
static inline size_t string_pool_size(const struct string_pool *pool)
{
    return pool->strings.count + 1;
}
