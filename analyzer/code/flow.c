#include "analyzer/code/flow.h"

#include "analyzer/code/orphan.h"
#include "analyzer/code/survey.h"
#include "analyzer/code/sweep.h"
#include "base/sorted.h"

enum {
    MAX_REGION_SIZE = 4 << 20,
    MAX_ATTEMPTS = 16,
    ENTRY_LABEL_WITHIN = 20,
    /* Compiled code takes a few steps for each instruction. */
    STEPS_PER_BYTE = 64,
    SPARE_STEPS = 10000,
};

struct flow {
    struct tracer tracer;
    uint16_t outermost_root;
    bool has_gaps;
    VECTOR(bool) is_proven; /* For each root. */
};

static void mark_targets(struct terrain *terrain)
{
    struct sweep sweep;
    struct instruction instruction;
    for (sweep_begin(&sweep, terrain->text, terrain->range); sweep_next(&sweep, &instruction);) {
        place_at(terrain, instruction.address)->marks |= MARK_INSTRUCTION;
        if (instruction.flow == FLOW_JUMP && instruction_is_direct(&instruction) &&
            range_contains(terrain->range, instruction.target))
            place_at(terrain, instruction.target)->marks |= MARK_TARGET;
    }
}

/* The loader's has a label after its first call, which symbol tables show as another function. */
static bool is_entry_point(const struct machine_code *text, uint64_t address)
{
    return text->entry && address - text->entry <= ENTRY_LABEL_WITHIN;
}

/* Traces a new root until there is no more to learn. Returns the index of its first block. */
static size_t trace_root(struct tracer *tracer, const struct seed *seeds, size_t count)
{
    size_t first_block = tracer->blocks.count;
    /* Beside a cold part lie those of other functions. */
    bool adopts = seeds->origin ? tracer->region.is_function
                                : !is_entry_point(tracer->terrain.text, seeds->target);
    tracer->root++;
    tracer->found.covered = (struct range){0};
    tracer->is_thumb = machine_code_is_thumb(
        tracer->terrain.text, (struct range){seeds->target, tracer->terrain.range.end});
    for (unsigned attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        tracer_undo(tracer, first_block);
        for (size_t i = 0; i < count; i++)
            tracer_from(tracer, seeds[i].target, &seeds[i].state);
        if (adopts)
            orphans_adopt(tracer);
        if (!tracer->found.learned)
            return first_block;
    }
    tracer->found.is_broken = true;
    return first_block;
}

static void drop_root(struct tracer *tracer, size_t first_block)
{
    tracer_undo(tracer, first_block);
    tracer->root--;
}

/* Whether the code bears out that a function is entered here. */
static bool is_believable(const struct flow *flow, uint64_t start)
{
    const struct tracer *tracer = &flow->tracer;
    const struct findings *found = &tracer->found;
    struct region region = tracer->region;
    bool is_first = start == region.range.start;
    if (is_first && region.is_called)
        return true;
    /* Starting after a function's pushes can balance by chance, but restores nothing. */
    if (!is_first && found->returns && !found->restores)
        return false;
    /* A second entry counts only if the first made sense. */
    if (region.is_function && !is_first)
        return place_at(&tracer->terrain, region.range.start)->root && !found->is_odd &&
               (found->returns || (found->tail_calls && flow->outermost_root));
    /* Perhaps a cold part, which has its parent's frame. */
    if (tracer->survey && survey_is_jumped_to(tracer->survey, start))
        return !found->is_odd && (found->returns || found->saves);
    /* Nothing jumps here, so a symbol's word can be taken. */
    if (tracer->survey && region.is_function)
        return found->returns || (!found->is_odd && (found->saves || !found->jumps_away));
    bool has_prologue = tracer->survey && found->saves && !tracer->has_blind_jumps;
    return !found->is_odd && (found->returns || found->tail_calls || has_prologue);
}

/* The binder calls into the loader, and then jumps to what it found with the caller's frame. */
static bool try_binder(struct tracer *tracer, struct seed *seed)
{
    if (!state_enter_binder(tracer->terrain.text, &seed->state))
        return false;
    size_t first_block = trace_root(tracer, seed, 1);
    const struct findings *found = &tracer->found;
    if (found->hands_over && found->saves && !found->returns && !found->is_odd && !found->is_broken)
        return true;
    drop_root(tracer, first_block);
    return false;
}

static void try_entry(struct flow *flow, uint64_t start)
{
    struct tracer *tracer = &flow->tracer;
    const struct machine_code *text = tracer->terrain.text;
    struct seed seed = {start};
    state_at_entry(text, start, &seed.state);
    size_t first_block = trace_root(tracer, &seed, 1);
    if (is_entry_point(text, start) && !tracer->found.returns && tracer->calls.count) {
        flow->outermost_root = tracer->root;
    } else if (tracer->found.is_broken || !is_believable(flow, start)) {
        bool loses_link = tracer->found.is_odd;
        drop_root(tracer, first_block);
        flow->has_gaps |= !loses_link || !try_binder(tracer, &seed);
        return;
    }
    VECTOR_EXTEND_TO(&flow->is_proven, tracer->root);
    flow->is_proven.items[tracer->root] =
        tracer->found.returns || (tracer->region.is_called && start == tracer->region.range.start);
}

static bool has_room(const struct tracer *tracer)
{
    return tracer->root < UINT16_MAX && tracer->terrain.budget > 0;
}

/* The cold parts of many functions lie back to back, and most end in a call. */
static void separate_parts(struct tracer *tracer)
{
    const struct crossing *crossings = tracer->survey->crossings.items;
    struct range range = tracer->terrain.range;
    for (size_t i = COUNT_UP_TO(&tracer->survey->crossings, range.end - 1);
         i-- && crossings[i].target >= range.start;) {
        struct place *place = place_at(&tracer->terrain, crossings[i].target);
        if (!place->root)
            place->marks |= MARK_NO_RETURN;
    }
}

static void try_seeds(struct flow *flow, const seed_list *seeds)
{
    struct tracer *tracer = &flow->tracer;
    if (seeds->count && !tracer->region.is_function)
        separate_parts(tracer);
    for (size_t first = 0, end = 0; first < seeds->count && has_room(tracer); first = end) {
        while (end < seeds->count && seeds->items[end].origin == seeds->items[first].origin)
            end++;
        size_t first_block = trace_root(tracer, &seeds->items[first], end - first);
        if (tracer->found.is_broken)
            drop_root(tracer, first_block);
    }
}

struct flow *flow_create(const struct machine_code *text, struct region region,
                         const struct survey *survey, const seed_list *seeds)
{
    struct flow *flow = NEW(struct flow);
    struct tracer *tracer = &flow->tracer;
    struct range range = region.range;
    uint64_t size = min_u64(range.end - range.start, machine_code_at(text, range.start).size);
    if (size > MAX_REGION_SIZE || range.start % text->set->alignment)
        size = 0;
    range.end = range.start + size;
    tracer->region = region;
    tracer->survey = survey;
    tracer->terrain =
        (struct terrain){text, range, NEW_ARRAY(struct place, size / text->set->alignment + 1),
                         size * STEPS_PER_BYTE + SPARE_STEPS};
    if (!size)
        return flow;
    mark_targets(&tracer->terrain);
    tracer->is_thumb = machine_code_is_thumb(text, range);

    if (region.is_called)
        try_entry(flow, range.start);
    if (seeds)
        try_seeds(flow, seeds);
    /* Some functions begin with what looks like padding. */
    if (region.is_function && !region.is_called && !place_at(&tracer->terrain, range.start)->root)
        try_entry(flow, range.start);
    uint64_t at =
        region.is_function || region.is_called ? orphan_skip(tracer, range.start) : range.start;
    while (has_room(tracer) && (at = orphan_find(tracer, at)) < range.end) {
        try_entry(flow, at);
        at = orphan_skip(tracer, at);
    }
    return flow;
}

void flow_destroy(struct flow *flow)
{
    tracer_free(&flow->tracer);
    VECTOR_FREE(&flow->is_proven);
    free(flow);
}

bool flow_has_gaps(const struct flow *flow)
{
    return flow->has_gaps;
}

bool flow_is_sure_of(const struct flow *flow, uint64_t address)
{
    const struct terrain *terrain = &flow->tracer.terrain;
    unsigned root = range_contains(terrain->range, address) ? place_at(terrain, address)->root : 0;
    return root < flow->is_proven.count && flow->is_proven.items[root];
}

void flow_replay(struct flow *flow, const struct visitor *visitor, void *context)
{
    struct tracer *tracer = &flow->tracer;
    struct range range = tracer->terrain.range;
    tracer->terrain.budget = (range.end - range.start) * STEPS_PER_BYTE + SPARE_STEPS;
    VECTOR_EACH (block, &tracer->blocks)
        walk_block(&tracer->terrain, block->start, block->is_thumb, &block->state, visitor,
                   context);
}

void flow_each_function(const struct flow *flow,
                        void (*found)(void *sink, struct flow_function function), void *sink)
{
    const struct terrain *terrain = &flow->tracer.terrain;
    unsigned step = terrain->text->set->alignment, root = 0;
    struct flow_function function = {0};
    for (uint64_t at = terrain->range.start; at < terrain->range.end; at += step) {
        unsigned here = place_at(terrain, at)->root;
        if (here && here != root) {
            if (root)
                found(sink, function);
            root = here;
            function = (struct flow_function){{at}, root == flow->outermost_root};
        }
        if (here)
            function.range.end = at + step;
    }
    if (root)
        found(sink, function);
}
