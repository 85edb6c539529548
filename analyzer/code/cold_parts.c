#include "analyzer/code/cold_parts.h"

#include "analyzer/code/sweep.h"
#include "base/sorted.h"

enum {
    /* Each holds a state of over a kilobyte. Real cold parts have some hundreds at most. */
    MAX_INCOMING_JUMPS = 1 << 15,
    /* The bytes of parents that are analyzed for one range: a few long functions, and more in
     * proportion to the range, since the cold parts of many functions may lie together in it. */
    SPARE_PARENT_BYTES = 256 << 10,
    PARENT_BYTES_PER_BYTE = 64,
};

struct jump_search {
    const struct xrefs *xrefs;
    struct range range, parent;
    incoming_jumps *incoming;
    address_set *far_targets;
};

static void destroy_addresses(void *addresses)
{
    VECTOR_FREE((address_set *)addresses);
    free(addresses);
}

struct memo cold_parts_memo(void)
{
    return memo_with(destroy_addresses);
}

static void collect_jump(void *context, struct flow_edge edge, const struct abstract_state *state)
{
    struct jump_search *search = context;
    if (range_contains(search->parent, edge.target) || !edge.is_jump ||
        xrefs_is_called(search->xrefs, edge.target))
        return;
    VECTOR_PUSH(search->far_targets, edge.target);
    if (range_contains(search->range, edge.target) && search->incoming->count < MAX_INCOMING_JUMPS)
        VECTOR_PUSH(search->incoming, (struct incoming_jump){.target = edge.target,
                                                             .origin = search->parent.start,
                                                             .state = *state});
}

/* A parent's states are too large to keep. The targets of its jumps are kept, so that it is
 * analyzed again only for a range that it does jump into. */
static void analyze_parent(struct regions *regions, struct memo *far_targets, struct region parent,
                           struct jump_search *search)
{
    const address_set *known = memo_find(far_targets, parent.range);
    if (known &&
        COUNT_UP_TO(known, search->range.end - 1) == COUNT_UP_TO(known, search->range.start - 1))
        return;
    parent.starts_at_entry |= xrefs_is_called(search->xrefs, parent.range.start);
    CLEANUP(region_analysis_destroy_cleanup)
    struct region_analysis *analysis =
        region_analysis_run(regions->text, parent, search->xrefs, NULL);
    search->parent = parent.range;
    search->far_targets = NEW(address_set);
    region_analysis_replay(analysis, &(struct block_visitor){.edge = collect_jump}, search);
    address_set_finish(search->far_targets);
    memo_keep(far_targets, parent.range, search->far_targets);
}

/* Collects an address in each function that jumps into the range, or that the range jumps into. */
static void find_parent_candidates(const struct regions *regions, struct range range,
                                   const struct region_analysis *alone, address_set *candidates)
{
    const struct xrefs *xrefs = &regions->sweep.xrefs;
    const struct jump_xref *jumps = xrefs->jumps.items;
    for (size_t i = COUNT_UP_TO(&xrefs->jumps, range.end - 1);
         i-- && jumps[i].target >= range.start;)
        if (!range_contains(range, jumps[i].source) &&
            !region_analysis_is_sure_of(alone, jumps[i].target))
            VECTOR_PUSH(candidates, jumps[i].source);

    /* The xrefs lack the jumps of jump tables. A parent that enters its cold part by one is found
     * from the jump by which the part goes back. */
    struct linear_sweep sweep;
    struct instruction instruction;
    for (sweep_begin(&sweep, regions->text, range); sweep_next(&sweep, &instruction);)
        if (instruction.flow == FLOW_JUMP && instruction_is_direct(&instruction) &&
            !range_contains(range, instruction.target) &&
            !region_analysis_is_sure_of(alone, instruction.address) &&
            !xrefs_is_called(xrefs, instruction.target))
            VECTOR_PUSH(candidates, instruction.target);
    address_set_finish(candidates);
}

void cold_parts_find_jumps(struct regions *regions, struct memo *far_targets, struct range range,
                           const struct region_analysis *alone, incoming_jumps *incoming)
{
    AUTO_VECTOR address_set candidates = {0};
    find_parent_candidates(regions, range, alone, &candidates);
    struct jump_search search = {
        .xrefs = &regions->sweep.xrefs, .range = range, .incoming = incoming};
    struct region parent = {0};
    /* A parent is charged even if the memo spares its analysis, so that the result does not depend
     * on what was asked before. */
    uint64_t allowance = SPARE_PARENT_BYTES + (range.end - range.start) * PARENT_BYTES_PER_BYTE;
    VECTOR_EACH (candidate, &candidates) {
        if (range_contains(parent.range, *candidate) || !regions_find(regions, *candidate, &parent))
            continue;
        uint64_t size = parent.range.end - parent.range.start;
        if (size > allowance)
            return;
        allowance -= size;
        analyze_parent(regions, far_targets, parent, &search);
    }
}
