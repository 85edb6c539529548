#include "analyzer/collector.h"

struct stack_step {
    const struct site *site;
    unsigned tag;
    stack_id stack;
};

void collector_free(struct collector *collector)
{
    VECTOR_EACH (site, &collector->sites)
        (*site)->number = 0;
    VECTOR_FREE(&collector->sites);
    for (size_t i = 0; i < RECENT_STACKS; i++)
        VECTOR_FREE(&collector->recent[i]);
    map_free(&collector->unmapped);
    arena_free(&collector->arena);
    profile_free(&collector->sums);
}

static struct site *unmapped_site(struct collector *collector, uint64_t address)
{
    union map_value *known = map_insert(&collector->unmapped, address);
    if (!known->pointer)
        known->pointer =
            arena_copy(&collector->arena, &(struct site){.address = address}, sizeof(struct site));
    return known->pointer;
}

static inline uint32_t frame_code(struct collector *collector, struct site *site, unsigned tag)
{
    if (UNLIKELY(!site))
        return tag;
    if (UNLIKELY(!site->number)) {
        if (collector->sites.count == UINT32_MAX / TAG_COUNT)
            mem_exhausted();
        VECTOR_PUSH(&collector->sites, site);
        site->number = collector->sites.count;
    }
    return site->number * TAG_COUNT + tag;
}

static stack_id intern_stack(struct collector *collector, uint32_t thread,
                             const struct trace_view *trace, bool *has_gap)
{
    __auto_type recent = &collector->recent[thread % RECENT_STACKS];
    size_t depth = trace->count + (trace->outcome.end == END_CUT);
    VECTOR_RESERVE(recent, depth);
    struct stack_step *steps = recent->items;
    size_t known = recent->count;
    stack_id stack = EMPTY_STACK;
    unsigned tags = 0;
    for (size_t level = 0; level < depth; level++) {
        size_t at = depth - 1 - level;
        struct site *site = trace->frames[at - (at == trace->count)].site;
        unsigned tag = at == trace->count      ? GAP_TAG + trace->outcome.cause
                       : trace->frames[at].gap ? GAP_TAG + trace->frames[at].gap
                                               : trace->frames[at].method;
        if (UNLIKELY(!site && tag < GAP_TAG))
            site = unmapped_site(collector, unmapped_address(&trace->frames[at]));
        tags |= tag;
        if (level >= known || steps[level].site != site || steps[level].tag != tag) {
            stack =
                stack_tree_push(&collector->sums.stacks, stack, frame_code(collector, site, tag));
            steps[level] = (struct stack_step){.site = site, .tag = tag, .stack = stack};
            known = level + 1;
        }
        stack = steps[level].stack;
    }
    recent->count = known;
    *has_gap = tags & GAP_TAG;
    return stack;
}

uint32_t collector_add(struct collector *collector, const struct sample_facts *facts,
                       const struct trace_view *trace)
{
    bool has_gap = false;
    struct profile_entry entry = {
        .stack = intern_stack(collector, facts->thread, trace, &has_gap),
        .thread = facts->thread,
        .event = facts->event,
        .weight = facts->weight,
        .samples = 1,
    };
    entry.flags = (trace->outcome.end == END_OUTERMOST && !has_gap ? STACK_COMPLETE : 0) |
                  (trace->outcome.stitched ? STACK_STITCHED : 0) |
                  (trace->outcome.skid ? STACK_SKID : 0);
    return profile_add_sample(&collector->sums, &entry, facts->time, facts->cpu);
}
