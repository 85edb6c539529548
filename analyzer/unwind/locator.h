/* Turns the runtime addresses of samples into sites. It caches the mappings that it used last, so
 * each thread has its own. Zeroed is ready for locator_use(). */
#pragma once

#include "analyzer/process/address_space.h"
#include "analyzer/unwind/site.h"

enum {
    /* A stack rarely passes through more objects, and the cache is searched linearly. */
    LOCATOR_MAPPINGS = 8
};

struct located_mapping {
    struct range range;
    struct unwind_info *info;
    struct site_table *sites; /* NULL if addresses there are reused over time. */
    uint64_t bias;
};

struct locator {
    const struct address_space *space;
    uint64_t time;
    unsigned next;
    struct located_mapping last;
    struct located_mapping recent[LOCATOR_MAPPINGS];
};

/* Pass NULL before the last space is released: a new space can get the same address in memory, and
 * would then be taken for the cached one. */
void locator_use(struct locator *locator, const struct address_space *space, uint64_t time);

struct site *locator_site_slowly(struct locator *locator, uint64_t address, enum site_role role);

/* The mapping around an address, if that was used lately and has a site table. */
static inline const struct located_mapping *locator_recent(struct locator *locator,
                                                           uint64_t address)
{
    if (LIKELY(range_contains(locator->last.range, address)))
        return &locator->last;
    for (unsigned i = 0; i < LOCATOR_MAPPINGS; i++) {
        const struct located_mapping *recent = &locator->recent[i];
        if (range_contains(recent->range, address) && recent->sites) {
            locator->last = *recent;
            return &locator->last;
        }
    }
    return NULL;
}

/* NULL if the address lies in no executable mapping. */
static inline struct site *locator_site(struct locator *locator, uint64_t address,
                                        enum site_role role)
{
    const struct located_mapping *mapping = locator_recent(locator, address);
    struct site *site =
        LIKELY(mapping) ? site_table_find(mapping->sites, address - mapping->bias, role) : NULL;
    return LIKELY(site) ? site : locator_site_slowly(locator, address, role);
}
