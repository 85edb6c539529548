#include "analyzer/unwind/locator.h"

#include "analyzer/unwind/unwind_info.h"

void locator_use(struct locator *locator, const struct address_space *space, uint64_t time)
{
    if (locator->space != space)
        *locator = (struct locator){.space = space};
    locator->time = time;
}

static const struct located_mapping *locate(struct locator *locator, uint64_t address)
{
    for (unsigned i = 0; i < LOCATOR_MAPPINGS; i++) {
        const struct located_mapping *recent = &locator->recent[i];
        if (address - recent->range.start < recent->range.end - recent->range.start)
            return recent;
    }
    const struct mapping *mapping = address_space_find(locator->space, address);
    if (!mapping)
        return NULL;
    struct object *object = mapping->info->object;
    struct located_mapping *located = &locator->recent[locator->next++ % LOCATOR_MAPPINGS];
    *located = (struct located_mapping){
        .range = mapping->range,
        .info = mapping->info,
        .bias = object_bias(object, mapping->start, mapping->length, mapping->offset),
        .sites = object->needs_time ? NULL : &mapping->info->sites,
    };
    return located;
}

struct site *locator_site_slowly(struct locator *locator, uint64_t address, enum site_role role)
{
    const struct located_mapping *mapping = locate(locator, address);
    if (UNLIKELY(!mapping))
        return NULL;
    if (LIKELY(mapping->sites)) {
        locator->last = *mapping;
        return site_at(mapping->info, address - mapping->bias, role);
    }
    uint64_t inside = instruction_address(address, role == SITE_RETURN);
    uint64_t moved_by = object_address_at(mapping->info->object, inside, locator->time) - inside;
    return site_at(mapping->info, address + moved_by, role);
}
