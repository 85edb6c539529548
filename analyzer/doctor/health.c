#include "analyzer/doctor/health.h"

_Static_assert(CAUSE_COUNT <= 32 && METHOD_COUNT <= 32, "the sets fit");

/* By stack, the causes of all its frames, as bits. */
static uint32_t *causes_of_stacks(const struct profile *profile)
{
    AUTO_FREE uint8_t *own = NEW_ARRAY(uint8_t, profile->locations.count);
    for (size_t id = 0; id < profile->locations.count; id++)
        own[id] = profile->locations.items[id].cause;
    uint32_t *causes = NEW_ARRAY(uint32_t, stack_tree_size(&profile->stacks));
    for (stack_id id = 1; id < stack_tree_size(&profile->stacks); id++) {
        struct stack_node node = stack_tree_node(&profile->stacks, id);
        causes[id] = causes[node.caller] | 1U << own[node.frame];
    }
    return causes;
}

struct frame_counts {
    uint32_t methods; /* As bits. */
    uint32_t frames, unnamed;
};

static struct frame_counts *count_frames(const struct profile *profile)
{
    AUTO_FREE struct frame_counts *own = NEW_ARRAY(struct frame_counts, profile->locations.count);
    for (size_t id = 0; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.items[id];
        own[id] = (struct frame_counts){.methods = 1U << location->method,
                                        .frames = location->kind != FRAME_GAP,
                                        .unnamed = location->cause && location->kind != FRAME_GAP};
    }
    struct frame_counts *counts = NEW_ARRAY(struct frame_counts, stack_tree_size(&profile->stacks));
    for (stack_id id = 1; id < stack_tree_size(&profile->stacks); id++) {
        struct stack_node node = stack_tree_node(&profile->stacks, id);
        struct frame_counts outer = counts[node.caller], added = own[node.frame];
        counts[id] = (struct frame_counts){.methods = outer.methods | added.methods,
                                           .frames = outer.frames + added.frames,
                                           .unnamed = outer.unnamed + added.unnamed};
    }
    return counts;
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

/* Without `causes`, the frames are taken to have none. */
static struct health health_of_entries(const struct profile *profile, const uint32_t *causes)
{
    struct health health = {0};
    VECTOR_EACH (entry, &profile->entries) {
        uint32_t found = causes ? causes[entry->stack] : 0;
        if (sample_lacks_call_graph(profile, entry))
            found |= 1U << CAUSE_NO_CALL_GRAPH;
        if (profile->inputs.items[profile->threads.items[entry->thread].input].is_damaged)
            found |= 1U << CAUSE_RECORDING_INCOMPLETE;
        found &= ~(1U << CAUSE_NONE);
        health.samples += entry->samples;
        health.affected += found ? entry->samples : 0;
        health.complete += entry->flags & STACK_COMPLETE ? entry->samples : 0;
        health.stitched += entry->flags & STACK_STITCHED ? entry->samples : 0;
        if (entry->flags & STACK_COMPLETE && entry->flags & STACK_STITCHED)
            health.completed_by_stitching += entry->samples;
        count_bits(found, entry->samples, health.by_cause);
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

struct health health_of_inputs(const struct profile *profile)
{
    return health_of_entries(profile, NULL);
}

struct health health_of_stacks(const struct profile *profile)
{
    AUTO_FREE uint32_t *causes = causes_of_stacks(profile);
    return health_of_entries(profile, causes);
}

struct health health_of(const struct profile *profile)
{
    struct health health = health_of_stacks(profile);
    AUTO_FREE struct frame_counts *counts = count_frames(profile);
    VECTOR_EACH (entry, &profile->entries) {
        struct frame_counts found = counts[entry->stack];
        health.frames = add_saturating(health.frames, found.frames * entry->samples);
        health.named_frames =
            add_saturating(health.named_frames, (found.frames - found.unnamed) * entry->samples);
        if (entry->stack && !profile_leaf(profile, entry->stack)->cause)
            health.named_leaves += entry->samples;
        health.named += found.unnamed ? 0 : entry->samples;
        count_bits(found.methods, entry->samples, health.by_method);
    }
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
