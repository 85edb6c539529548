#include "base/code_listing.h"

void code_listing_free(struct code_listing *listing)
{
    string_pool_free(&listing->strings);
    VECTOR_FREE(&listing->ranges);
    VECTOR_FREE(&listing->instructions);
    VECTOR_FREE(&listing->frames);
    VECTOR_FREE(&listing->sources);
    free(listing->of_location);
    *listing = (struct code_listing){0};
}

static int compare_with_range(const void *key, const void *item)
{
    uint32_t instruction = *(const uint32_t *)key;
    const struct listed_range *range = item;
    return instruction < range->first ? -1 : instruction - range->first >= range->count;
}

const struct listed_range *code_listing_range(const struct code_listing *listing,
                                              uint32_t instruction)
{
    return bsearch(&instruction, listing->ranges.items, listing->ranges.count,
                   sizeof *listing->ranges.items, compare_with_range);
}

static int compare_sources(const void *a, const void *b)
{
    const struct listed_source *first = a, *second = b;
    return COMPARE(first->object, second->object) ?: COMPARE(first->path, second->path);
}

const struct source_file *code_listing_source(const struct code_listing *listing, uint32_t object,
                                              string_id path)
{
    if (!listing->sources.count)
        return NULL;
    const struct listed_source *found =
        bsearch(&(struct listed_source){.object = object, .path = path}, listing->sources.items,
                listing->sources.count, sizeof *found, compare_sources);
    return found ? found->file : NULL;
}
