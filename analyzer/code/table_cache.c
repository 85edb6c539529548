#include "analyzer/code/table_cache.h"

#include "analyzer/code/cold_parts.h"
#include "analyzer/code/frame_pointer.h"

enum {
    /* In bytes. Cold parts that lie together use up a region's steps until their parents' jumps
     * explain them. A larger region that does so is taken to be beyond the analysis. */
    MAX_RETRIED_REGION = 16 << 10,
    /* In bytes. Compilers schedule other work into a prologue, and may first test for an early
     * exit. */
    MAX_PROLOGUE_SIZE = 256,
};

static void destroy_table(void *table)
{
    synthesized_table_destroy(table);
}

void table_cache_init(struct table_cache *cache, const struct machine_code *text)
{
    *cache = (struct table_cache){
        .text = text,
        .tables = memo_with(destroy_table),
        .frame_pointer_functions = memo_with(free),
        .far_targets = cold_parts_memo(),
    };
    regions_init(&cache->regions, text);
}

void table_cache_free(struct table_cache *cache)
{
    regions_free(&cache->regions);
    memo_free(&cache->tables);
    memo_free(&cache->frame_pointer_functions);
    memo_free(&cache->far_targets);
}

/* A region is first analyzed alone, which settles nearly every function. Only what that leaves
 * unexplained is worth a sweep of all the code for cross-references, and a second analysis with the
 * jumps that come in from other regions. */
static struct synthesized_table *make_table(struct table_cache *cache, struct region region)
{
    const struct machine_code *text = cache->text;
    const struct xrefs *xrefs = region.is_from_xrefs ? &cache->regions.sweep.xrefs : NULL;
    CLEANUP(region_analysis_destroy_cleanup)
    struct region_analysis *alone = region_analysis_run(text, region, xrefs, NULL);
    if (region_analysis_gave_up(alone) &&
        region.range.end - region.range.start > MAX_RETRIED_REGION)
        return synthesized_table_create(text, alone);
    bool needs_xrefs = !xrefs && !region.is_from_scan && region_analysis_rejected_an_entry(alone);
    if (needs_xrefs)
        xrefs = regions_xrefs_for(&cache->regions, region.range);
    if (!xrefs)
        return synthesized_table_create(text, alone);

    AUTO_VECTOR incoming_jumps incoming = {0};
    cold_parts_find_jumps(&cache->regions, &cache->far_targets, region.range, alone, &incoming);
    if (!incoming.count && !needs_xrefs)
        return synthesized_table_create(text, alone);
    region.starts_at_entry |= xrefs_is_called(xrefs, region.range.start);
    CLEANUP(region_analysis_destroy_cleanup)
    struct region_analysis *informed = region_analysis_run(text, region, xrefs, &incoming);
    return synthesized_table_create(text, informed);
}

static const struct synthesized_table *table_of(struct table_cache *cache, struct region region)
{
    return memo_find(&cache->tables, region.range)
               ?: memo_keep(&cache->tables, region.range, make_table(cache, region));
}

/* NULL unless the shortcut of frame_pointer.h applies to the region. */
static const struct frame_pointer_function *shortcut_of(struct table_cache *cache,
                                                        struct region region)
{
    if (!region.is_from_scan)
        return NULL;
    const struct frame_pointer_function *function =
        memo_find(&cache->frame_pointer_functions, region.range)
            ?: memo_keep(&cache->frame_pointer_functions, region.range,
                         frame_pointer_examine(cache->text, region.range));
    return function->is_found ? function : NULL;
}

bool table_cache_rule_at(struct table_cache *cache, uint64_t address, bool in_call,
                         struct unwind_rule *rule)
{
    /* A call can be a region's last instruction, so the region is that of the byte before. */
    struct region region;
    if (!regions_find(&cache->regions, address - in_call, &region))
        return false;
    const struct frame_pointer_function *function = shortcut_of(cache, region);
    return (function && frame_pointer_rule(cache->text, function, address, in_call, rule)) ||
           synthesized_rule_at(table_of(cache, region), address, in_call, rule);
}

bool table_cache_offer_prologue(struct table_cache *cache, struct range function,
                                bool (*accept)(void *context, const struct unwind_rule *rule),
                                void *context)
{
    const struct machine_code *text = cache->text;
    struct region region;
    if (!regions_find(&cache->regions, function.start, &region))
        return false;
    const struct frame_pointer_function *shortcut = shortcut_of(cache, region);
    if (shortcut)
        return frame_pointer_offer_prologue(text, shortcut, accept, context);
    const struct synthesized_table *table = table_of(cache, region);
    struct unwind_rule rule;
    for (uint64_t at = function.start; at < function.end && at - function.start < MAX_PROLOGUE_SIZE;
         at += text->set->alignment) {
        bool has_rule = (text->set->helper_rule && text->set->helper_rule(text, at, &rule)) ||
                        synthesized_rule_at(table, at, false, &rule);
        if (has_rule && accept(context, &rule))
            return true;
    }
    return false;
}

bool table_cache_exceeds_limits(struct table_cache *cache, uint64_t address)
{
    struct region region;
    if (!regions_find(&cache->regions, address, &region))
        return machine_code_has(cache->text, address);
    return !shortcut_of(cache, region) && synthesized_table_is_partial(table_of(cache, region));
}

bool table_cache_function_at(struct table_cache *cache, uint64_t address, struct range *function)
{
    if (machine_code_function_at(cache->text, address, function))
        return true;
    struct region region;
    if (!regions_find(&cache->regions, address, &region))
        return false;
    if (!shortcut_of(cache, region))
        return synthesized_function_at(table_of(cache, region), address, function);
    *function = region.range;
    return true;
}

uint64_t table_cache_call_target(struct table_cache *cache, const struct instruction *call)
{
    if (instruction_is_direct(call))
        return call->target;
    struct region region;
    if (!cache->text->set->calls_through_got ||
        !regions_find(&cache->regions, call->address, &region))
        return TARGET_UNKNOWN;
    return synthesized_call_target(table_of(cache, region), instruction_end(call));
}
