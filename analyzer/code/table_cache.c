#include "analyzer/code/table_cache.h"

#include "analyzer/code/cold_parts.h"

static void destroy_table(void *table)
{
    synthesized_table_destroy(table);
}

void table_cache_init(struct table_cache *cache, const struct machine_code *text)
{
    *cache = (struct table_cache){
        .text = text,
        .regions = {.text = text},
        .tables = memo_with(destroy_table),
        .far_targets = cold_parts_memo(),
    };
}

void table_cache_free(struct table_cache *cache)
{
    regions_free(&cache->regions);
    memo_free(&cache->tables);
    memo_free(&cache->far_targets);
}

/* A region is first analyzed alone, which settles nearly every function. Only what that leaves
 * unexplained is worth a sweep of all the code for cross-references, and a second analysis with the
 * jumps that come in from other regions. */
static struct synthesized_table *make_table(struct table_cache *cache, struct region region)
{
    const struct machine_code *text = cache->text;
    const struct xrefs *xrefs = region.is_from_xrefs ? &cache->regions.xrefs : NULL;
    CLEANUP(region_analysis_destroy_cleanup)
    struct region_analysis *alone = region_analysis_run(text, region, xrefs, NULL);
    bool needs_xrefs = !xrefs && region_analysis_has_gaps(alone);
    if (needs_xrefs)
        xrefs = regions_xrefs_for(&cache->regions, region.range);
    if (!xrefs)
        return synthesized_table_create(text, alone);

    AUTO_VECTOR incoming_jumps incoming = {0};
    cold_parts_find_jumps(&cache->regions, &cache->far_targets, region.range, alone, &incoming);
    if (!incoming.count && !needs_xrefs)
        return synthesized_table_create(text, alone);
    region.is_called |= xrefs_is_called(xrefs, region.range.start);
    CLEANUP(region_analysis_destroy_cleanup)
    struct region_analysis *informed = region_analysis_run(text, region, xrefs, &incoming);
    return synthesized_table_create(text, informed);
}

const struct synthesized_table *table_cache_get(struct table_cache *cache, uint64_t address)
{
    struct region region;
    if (!regions_find(&cache->regions, address, &region))
        return NULL;
    return memo_find(&cache->tables, region.range)
               ?: memo_keep(&cache->tables, region.range, make_table(cache, region));
}

bool table_cache_function_at(struct table_cache *cache, uint64_t address, struct range *function)
{
    if (machine_code_function_at(cache->text, address, function))
        return true;
    const struct synthesized_table *table = table_cache_get(cache, address);
    return table && synthesized_function_at(table, address, function);
}

uint64_t table_cache_call_target(struct table_cache *cache, const struct instruction *call)
{
    if (instruction_is_direct(call))
        return call->target;
    const struct synthesized_table *table =
        cache->text->set->calls_through_got ? table_cache_get(cache, call->address) : NULL;
    return table ? synthesized_call_target(table, instruction_end(call)) : TARGET_UNKNOWN;
}
