#include "formats/dwarf/scopes.h"

#include "base/hash.h"

enum {
    MAX_INLINE_DEPTH = 1024
};

struct scope_search {
    struct dwarf_unit *unit;
    const struct dwarf_targets *targets;
    struct dwarf_scopes *scopes;
    size_t left;       /* Addresses that have no function yet. */
    size_t shallowest; /* The least depth in the tree at which a function was found. */
    bool thorough, damaged;
    VECTOR(uint32_t) enclosing; /* By depth in the tree: the scope that entries there are in. */
    struct dwarf_scope candidate;
    bool candidate_hit;
};

/* A function takes the addresses that have none. A call takes those of the scope that it is in,
 * also from an earlier call whose ranges overlap its own. */
static bool may_take(const struct scope_search *search, uint32_t holder)
{
    uint32_t parent = search->candidate.parent;
    while (parent != NO_ID && holder != NO_ID && holder > parent)
        holder = search->scopes->all.items[holder].parent;
    return holder == parent;
}

static void take_range(void *context, struct range range)
{
    struct scope_search *search = context;
    struct dwarf_scopes *scopes = search->scopes;
    if (search->candidate.start == UINT64_MAX)
        search->candidate.start = range.start;
    struct target_span span = targets_in(search->targets, range);
    for (size_t i = span.first; i < span.end; i++) {
        if (scopes->innermost[i] == scopes->all.count || !may_take(search, scopes->innermost[i]))
            continue;
        search->left -= scopes->innermost[i] == NO_ID;
        scopes->innermost[i] = scopes->all.count;
        search->candidate_hit = true;
    }
}

/* Returns the entry's scope if it holds an address, or else NO_ID. */
static uint32_t try_scope(struct scope_search *search, Dwarf_Die *die, uint32_t parent)
{
    struct dwarf_scopes *scopes = search->scopes;
    uint32_t depth = parent == NO_ID ? 0 : scopes->all.items[parent].depth + 1;
    search->candidate = (struct dwarf_scope){*die, parent, depth, UINT64_MAX};
    search->candidate_hit = false;
    search->damaged =
        depth == MAX_INLINE_DEPTH || !die_each_range(search->unit, die, take_range, search);
    if (!search->candidate_hit)
        return NO_ID;
    VECTOR_PUSH(&scopes->all, search->candidate);
    return scopes->all.count - 1;
}

static enum die_step visit(void *context, Dwarf_Die *die, size_t depth)
{
    struct scope_search *search = context;
    if (search->damaged || (!search->left && depth <= search->shallowest))
        return DIE_STOP;
    uint32_t parent = depth ? search->enclosing.items[depth - 1] : NO_ID, scope = NO_ID;
    bool enter = search->thorough;
    switch (dwarf_tag(die)) {
    case DW_TAG_subprogram:
        /* A nested function waits for the thorough pass, which looks into every function. */
        if (search->thorough || parent == NO_ID)
            scope = try_scope(search, die, NO_ID);
        if (scope != NO_ID)
            search->shallowest = min_u64(search->shallowest, depth);
        break;
    case DW_TAG_inlined_subroutine:
        if (parent != NO_ID)
            scope = try_scope(search, die, parent);
        break;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
        scope = parent;
        break;
    case DW_TAG_namespace:
    case DW_TAG_module:
        enter = true;
        break;
    default:
        break;
    }
    if (!enter && scope == NO_ID)
        return DIE_SKIP;
    search->enclosing.count = depth;
    VECTOR_PUSH(&search->enclosing, scope);
    return DIE_ENTER;
}

struct error *dwarf_scopes_find(struct dwarf_unit *unit, const struct dwarf_targets *targets,
                                struct dwarf_scopes *scopes)
{
    *scopes = (struct dwarf_scopes){.innermost = NEW_ARRAY(uint32_t, targets->count)};
    for (size_t i = 0; i < targets->count; i++)
        scopes->innermost[i] = NO_ID;
    struct scope_search search = {unit, targets, scopes, targets->count, SIZE_MAX};
    bool sound = die_walk(unit, visit, &search) && !search.damaged;
    /* Most of a unit is types, and few functions are defined inside a type or another function. */
    if (sound && search.left) {
        search.thorough = true;
        sound = die_walk(unit, visit, &search) && !search.damaged;
    }
    VECTOR_FREE(&search.enclosing);
    return sound ? NULL : dwarf_unit_damage(unit, "entries");
}

void dwarf_scopes_free(struct dwarf_scopes *scopes)
{
    VECTOR_FREE(&scopes->all);
    free(TAKE(scopes->innermost));
}
