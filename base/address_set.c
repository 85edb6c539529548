#include "base/address_set.h"

#include "base/sorted.h"

void address_set_finish(address_set *set)
{
    sort_by_address(set->items, set->count, sizeof *set->items);
    size_t kept = 0;
    VECTOR_EACH (address, set)
        if (!kept || *address != set->items[kept - 1])
            set->items[kept++] = *address;
    set->count = kept;
}

struct range address_set_around(const address_set *set, uint64_t address)
{
    size_t above = COUNT_UP_TO(set, address);
    return (struct range){above ? set->items[above - 1] : 0,
                          above < set->count ? set->items[above] : UINT64_MAX};
}

bool address_set_has(const address_set *set, uint64_t address)
{
    return address && address_set_around(set, address).start == address;
}
