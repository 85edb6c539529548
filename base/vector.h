/* A growing array. Zeroed is empty. Growing moves the items, so keep indices, not pointers.
 * The macros evaluate their vector argument more than once. */
#pragma once

#include <string.h>

#include "base/memory.h"

#define VECTOR(type)            \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));

/* Makes room for `wanted` items in all. */
#define VECTOR_RESERVE(vector, wanted)                                                   \
    do {                                                                                 \
        size_t wanted_ = (wanted);                                                       \
        if (UNLIKELY(!(vector)->items || wanted_ > (vector)->capacity))                  \
            (vector)->items = vector_grow((vector)->items, &(vector)->capacity, wanted_, \
                                          sizeof(__typeof__(*(vector)->items)));         \
    } while (0)

#define VECTOR_PUSH(vector, ...)                              \
    do {                                                      \
        __typeof__(*(vector)->items) pushed_ = (__VA_ARGS__); \
        VECTOR_RESERVE(vector, (vector)->count + 1);          \
        (vector)->items[(vector)->count++] = pushed_;         \
    } while (0)

/* The added items must not lie in the vector itself. */
#define VECTOR_APPEND(vector, added, added_count)                  \
    do {                                                           \
        size_t added_ = (added_count);                             \
        VECTOR_RESERVE(vector, (vector)->count + added_);          \
        if (added_)                                                \
            memcpy((vector)->items + (vector)->count, added,       \
                   added_ * sizeof(__typeof__(*(vector)->items))); \
        (vector)->count += added_;                                 \
    } while (0)

/* Adds zeroed items, if need be, until there is one with this index. */
#define VECTOR_EXTEND_TO(vector, index)                                            \
    do {                                                                           \
        size_t count_ = (size_t)(index) + 1;                                       \
        if (LIKELY(count_ <= (vector)->count))                                     \
            break;                                                                 \
        VECTOR_RESERVE(vector, count_);                                            \
        memset((vector)->items + (vector)->count, 0,                               \
               (count_ - (vector)->count) * sizeof(__typeof__(*(vector)->items))); \
        (vector)->count = count_;                                                  \
    } while (0)

#define VECTOR_DROP_FIRST(vector, dropped)                                   \
    do {                                                                     \
        size_t dropped_ = (dropped);                                         \
        (vector)->count -= dropped_;                                         \
        if (dropped_)                                                        \
            memmove((vector)->items, (vector)->items + dropped_,             \
                    (vector)->count * sizeof(__typeof__(*(vector)->items))); \
    } while (0)

#define VECTOR_SWAP(a, b)                 \
    do {                                  \
        __typeof__(*(a)) swapped_ = *(a); \
        *(a) = *(b);                      \
        *(b) = swapped_;                  \
    } while (0)

#define VECTOR_LAST(vector) ((vector)->items[(vector)->count - 1])

/* Declares `item` as a pointer to each item in turn. */
#define VECTOR_EACH(item, vector)                              \
    for (__typeof__(*(vector)->items) *item = (vector)->items; \
         item && item < (vector)->items + (vector)->count; item++)

#define VECTOR_SORT(vector, compare)                                                      \
    do {                                                                                  \
        if ((vector)->count > 1)                                                          \
            qsort((vector)->items, (vector)->count, sizeof(__typeof__(*(vector)->items)), \
                  compare);                                                               \
    } while (0)

#define VECTOR_FREE(vector)                       \
    do {                                          \
        free((void *)(vector)->items);            \
        (vector)->items = NULL;                   \
        (vector)->count = (vector)->capacity = 0; \
    } while (0)

/* For a local vector: its first member is the pointer to free. */
#define AUTO_VECTOR AUTO_FREE
