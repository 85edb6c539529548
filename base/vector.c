#include "base/vector.h"

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    *capacity = max_u64(max_u64(wanted, 8), *capacity + *capacity / 2);
    return mem_resize(items, *capacity, item_size);
}
