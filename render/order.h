/* A stable sort by small whole numbers. */
#pragma once

#include "base/memory.h"

/* The indices of the keys, in the order of the keys, for the caller to free. */
static inline uint32_t *order_by_key(const uint32_t *keys, size_t count, size_t key_limit)
{
    AUTO_FREE uint32_t *starts = NEW_ARRAY(uint32_t, key_limit + 1);
    for (size_t i = 0; i < count; i++)
        starts[keys[i] + 1]++;
    for (size_t key = 1; key < key_limit; key++)
        starts[key] += starts[key - 1];
    uint32_t *order = NEW_ARRAY(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        order[starts[keys[i]]++] = i;
    return order;
}
