/* Sorting and binary search for arrays whose items begin with an address: a uint64_t, or a
 * struct range. */
#pragma once

#include <string.h>

#include "base/common.h"

static inline uint64_t leading_address(const void *item)
{
    uint64_t address;
    memcpy(&address, item, sizeof address);
    return address;
}

/* The items must be a whole number of pointer-sized words. Equal ones keep their order. */
void sort_by_address(void *items, size_t count, size_t item_size);

/* For qsort. */
static inline int compare_leading_addresses(const void *a, const void *b)
{
    return COMPARE(leading_address(a), leading_address(b));
}

static inline size_t count_up_to(const void *items, size_t count, size_t item_size,
                                 uint64_t address)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (leading_address((const char *)items + middle * item_size) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static inline size_t count_below(const void *items, size_t count, size_t item_size,
                                 uint64_t address)
{
    return address ? count_up_to(items, count, item_size, address - 1) : 0;
}

/* How many of a vector's items begin with at most this address. */
#define COUNT_UP_TO(vector, address) \
    count_up_to((vector)->items, (vector)->count, sizeof *(vector)->items, address)
/* The same for less than it: the index of the first item at or after the address. */
#define COUNT_BELOW(vector, address) \
    count_below((vector)->items, (vector)->count, sizeof *(vector)->items, address)
