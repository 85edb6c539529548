#include "analyzer/doctor/health.h"

/* What a stack holds anywhere, as bits. */
struct stack_marks {
    uint32_t causes;
    uint16_t methods;
    uint32_t frames, unnamed;
};
_Static_assert(CAUSE_COUNT <= 32 && METHOD_COUNT <= 16, "marks fit");

static struct stack_marks *mark_stacks(const struct profile *profile)
{
    AUTO_FREE struct stack_marks *own = NEW_ARRAY(struct stack_marks, profile->locations.count);
    for (size_t id = 0; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.items[id];
        own[id] = (struct stack_marks){.causes = 1U << location->cause,
                                       .methods = 1U << location->method,
                                       .frames = location->kind != FRAME_GAP,
                                       .unnamed = location->cause && location->kind != FRAME_GAP};
    }
    struct stack_marks *marks = NEW_ARRAY(struct stack_marks, stack_tree_size(&profile->stacks));
    for (stack_id id = 1; id < stack_tree_size(&profile->stacks); id++) {
        struct stack_node node = stack_tree_node(&profile->stacks, id);
        struct stack_marks outer = marks[node.caller], inner = own[node.frame];
        marks[id] = (struct stack_marks){.causes = outer.causes | inner.causes,
                                         .methods = outer.methods | inner.methods,
                                         .frames = outer.frames + inner.frames,
                                         .unnamed = outer.unnamed + inner.unnamed};
    }
    return marks;
}

bool sample_lacks_call_graph(const struct profile *profile, const struct profile_entry *entry)
{
    uint32_t input = profile->threads.items[entry->thread].input;
    return strcmp(profile_text(profile, profile->inputs.items[input].call_graph), "none") == 0;
}

static void count_bits(uint32_t bits, uint64_t samples, uint64_t *counts)
{
    for (; bits; bits &= bits - 1)
        counts[__builtin_ctz(bits)] += samples;
}

struct health health_of(const struct profile *profile)
{
    struct health health = {0};
    AUTO_FREE struct stack_marks *marks = mark_stacks(profile);
    VECTOR_EACH (entry, &profile->entries) {
        struct stack_marks found = marks[entry->stack];
        if (sample_lacks_call_graph(profile, entry))
            found.causes |= 1U << CAUSE_NO_CALL_GRAPH;
        if (profile->inputs.items[profile->threads.items[entry->thread].input].is_damaged)
            found.causes |= 1U << CAUSE_RECORDING_INCOMPLETE;
        found.causes &= ~(1U << CAUSE_NONE);
        health.samples += entry->samples;
        health.affected += found.causes ? entry->samples : 0;
        health.complete += entry->flags & STACK_COMPLETE ? entry->samples : 0;
        health.stitched += entry->flags & STACK_STITCHED ? entry->samples : 0;
        if (entry->flags & STACK_COMPLETE && entry->flags & STACK_STITCHED)
            health.completed_by_stitching += entry->samples;
        health.frames = add_saturating(health.frames, found.frames * entry->samples);
        health.named_frames =
            add_saturating(health.named_frames, (found.frames - found.unnamed) * entry->samples);
        if (entry->stack && !profile_leaf(profile, entry->stack)->cause)
            health.named_leaves += entry->samples;
        health.named += found.unnamed ? 0 : entry->samples;
        count_bits(found.causes, entry->samples, health.by_cause);
        count_bits(found.methods, entry->samples, health.by_method);
    }
    VECTOR_EACH (input, &profile->inputs) {
        health.by_cause[CAUSE_LOST_SAMPLES] =
            add_saturating(health.by_cause[CAUSE_LOST_SAMPLES], input->lost_samples);
        health.is_too_few |= health.samples < (input->is_exhaustive ? 1 : ENOUGH_SAMPLES);
    }
    if (health.is_too_few)
        health.affected = health.by_cause[CAUSE_TOO_FEW_SAMPLES] = health.samples;
    return health;
}

struct number_text format_share(uint64_t part, uint64_t whole)
{
    struct number_text share = format_percent(part, whole);
    if (part && strcmp(share.text, "0.00%") == 0)
        return (struct number_text){"<0.01%"};
    if (part < whole && strcmp(share.text, "100.00%") == 0)
        return (struct number_text){">99.99%"};
    return share;
}

bool cause_is_about_an_object(enum cause cause)
{
    switch (cause) {
    case CAUSE_CHAIN_DEPTH_LIMIT:
    case CAUSE_STACK_DUMP_TOO_SMALL:
    case CAUSE_STACK_UNREADABLE:
    case CAUSE_PRECISE_SKID:
    case CAUSE_UNMAPPED_ADDRESS:
    case CAUSE_NO_CALL_GRAPH:
        return false;
    default:
        return true;
    }
}
