#include "analyzer/code/parents.h"

#include "analyzer/code/sweep.h"
#include "base/sorted.h"

enum {
    MAX_SEEDS = 1 << 15
};

struct search {
    const struct survey *survey;
    struct range range, parent;
    seed_list *seeds;
    address_set *far_targets;
};

static void collect_seed(void *context, struct edge edge, const struct state *state)
{
    struct search *search = context;
    if (range_contains(search->parent, edge.target) || !edge.is_jump ||
        survey_is_called(search->survey, edge.target))
        return;
    VECTOR_PUSH(search->far_targets, edge.target);
    if (range_contains(search->range, edge.target) && search->seeds->count < MAX_SEEDS)
        VECTOR_PUSH(search->seeds, (struct seed){edge.target, search->parent.start, *state});
}

/* States are too large to keep. The targets are enough to follow no parent twice in vain. */
static void follow_parent(struct atlas *atlas, struct region parent, struct search *search)
{
    const address_set *known = memo_find(&atlas->far_targets, parent.range);
    if (known &&
        COUNT_UP_TO(known, search->range.end - 1) == COUNT_UP_TO(known, search->range.start - 1))
        return;
    parent.is_called |= survey_is_called(search->survey, parent.range.start);
    CLEANUP(flow_destroy_cleanup)
    struct flow *flow = flow_create(atlas->text, parent, search->survey, NULL);
    search->parent = parent.range;
    search->far_targets = NEW(address_set);
    flow_replay(flow, &(struct visitor){.edge = collect_seed}, search);
    address_set_finish(search->far_targets);
    memo_keep(&atlas->far_targets, parent.range, search->far_targets);
}

/* Addresses in functions that may be parents. */
static void find_suspects(const struct atlas *atlas, struct range range, const struct flow *alone,
                          address_set *suspects)
{
    const struct survey *survey = &atlas->survey;
    const struct crossing *crossings = survey->crossings.items;
    for (size_t i = COUNT_UP_TO(&survey->crossings, range.end - 1);
         i-- && crossings[i].target >= range.start;)
        if (!range_contains(range, crossings[i].source) &&
            !flow_is_sure_of(alone, crossings[i].target))
            VECTOR_PUSH(suspects, crossings[i].source);

    /* A parent that comes by a jump table shows itself when the part jumps back. */
    struct sweep sweep;
    struct instruction instruction;
    for (sweep_begin(&sweep, atlas->text, range); sweep_next(&sweep, &instruction);)
        if (instruction.flow == FLOW_JUMP && instruction_is_direct(&instruction) &&
            !range_contains(range, instruction.target) &&
            !flow_is_sure_of(alone, instruction.address) &&
            !survey_is_called(survey, instruction.target))
            VECTOR_PUSH(suspects, instruction.target);
    address_set_finish(suspects);
}

void parents_find_seeds(struct atlas *atlas, struct range range, const struct flow *alone,
                        seed_list *seeds)
{
    AUTO_VECTOR address_set suspects = {0};
    find_suspects(atlas, range, alone, &suspects);
    struct search search = {&atlas->survey, range, .seeds = seeds};
    struct region parent = {0};
    VECTOR_EACH (suspect, &suspects)
        if (!range_contains(parent.range, *suspect) && atlas_region_at(atlas, *suspect, &parent))
            follow_parent(atlas, parent, &search);
}
