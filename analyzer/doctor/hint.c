#include "analyzer/doctor/hint.h"

#include "analyzer/doctor/health.h"

enum {
    START_FRAMES = 3,
    NOTABLE_LOSS = 20, /* One sample in this many. */
    /* The losses are only ranked, so in a larger profile so many samples stand for all. */
    EXAMINED_SAMPLES = 4096,
};

struct loss {
    enum cause cause;
    uint32_t object; /* NO_ID if the cause is not about one. */
    double samples;
};

struct losses {
    VECTOR(struct loss) list;
    struct map index;
    double total;
};

static void losses_free(struct losses *losses)
{
    VECTOR_FREE(&losses->list);
    map_free(&losses->index);
}

static void add_loss(struct losses *losses, enum cause cause, uint32_t object, double samples)
{
    if (samples <= 0)
        return;
    object = cause_is_about_an_object(cause) ? object : NO_ID;
    union map_value *index = map_insert(&losses->index, (uint64_t)cause << 32 | object);
    if (!index->number) {
        VECTOR_PUSH(&losses->list, (struct loss){.cause = cause, .object = object});
        index->number = losses->list.count;
    }
    losses->list.items[index->number - 1].samples += samples;
    losses->total += samples;
}

/* What the reader of so many samples loses with the gaps and the frames without a name in their
 * stack. Returns whether it has any. */
static bool add_stack_losses(const struct profile *profile, stack_id stack, double samples,
                             struct losses *losses)
{
    size_t frames = 0;
    for (stack_id at = stack; at; at = stack_tree_node(&profile->stacks, at).caller)
        frames++;
    bool has_cause = false;
    for (size_t depth = frames; depth; depth--) {
        const struct location *location = profile_leaf(profile, stack);
        stack = stack_tree_node(&profile->stacks, stack).caller;
        if (!location->cause)
            continue;
        double part = location->kind == FRAME_GAP ? (depth == 1 ? 1 : 0.5)
                      : depth == frames           ? 1
                      : depth > START_FRAMES      ? 0.5 / (double)frames
                                                  : 0;
        add_loss(losses, location->cause, location->object, part * samples);
        has_cause = true;
    }
    return has_cause;
}

/* Returns how many samples have such a loss. Of a large profile it takes every so many. */
static double add_frame_losses(const struct profile *profile, uint64_t samples,
                               struct losses *losses)
{
    uint64_t step =
        profile->entries.count > EXAMINED_SAMPLES ? max_u64(samples / EXAMINED_SAMPLES, 1) : 1;
    uint64_t left_over = step / 2;
    double affected = 0;
    VECTOR_EACH (entry, &profile->entries) {
        left_over = add_saturating(left_over, entry->samples);
        if (left_over < step)
            continue;
        double taken = (double)(left_over - left_over % step);
        left_over %= step;
        affected += add_stack_losses(profile, entry->stack, taken, losses) ? taken : 0;
    }
    return affected;
}

static uint64_t samples_with(const struct profile *profile, const struct loss *loss)
{
    AUTO_FREE bool *has = NEW_ARRAY(bool, stack_tree_size(&profile->stacks));
    AUTO_FREE bool *matches = NEW_ARRAY(bool, profile->locations.count);
    for (size_t id = 0; id < profile->locations.count; id++)
        matches[id] = profile->locations.items[id].cause == loss->cause &&
                      profile->locations.items[id].object == loss->object;
    for (stack_id id = 1; id < stack_tree_size(&profile->stacks); id++) {
        struct stack_node node = stack_tree_node(&profile->stacks, id);
        has[id] = has[node.caller] || matches[node.frame];
    }
    uint64_t samples = 0;
    VECTOR_EACH (entry, &profile->entries)
        samples += has[entry->stack] ? entry->samples : 0;
    return samples;
}

/* Among equals the earlier wins: a damaged recording may be behind the other causes, and a frame
 * without a name behind a missing caller. */
static const struct loss *largest(const struct losses *losses)
{
    const struct loss *top = losses->list.items;
    VECTOR_EACH (loss, &losses->list)
        if (loss->samples > top->samples)
            top = loss;
    return top;
}

static char *describe(const struct profile *profile, uint64_t all, const struct loss *loss)
{
    enum cause cause = loss->cause;
    if (loss->object != NO_ID) {
        AUTO_FREE char *path =
            text_make_safe(profile_text(profile, profile->objects.items[loss->object].path));
        return mem_format("%s: %s (%s, %s of samples)", path, cause_summary(cause),
                          cause_name(cause), format_share(samples_with(profile, loss), all).text);
    }
    uint64_t samples = health_of_stacks(profile).by_cause[cause];
    if (samples == all && (cause == CAUSE_TOO_FEW_SAMPLES || cause == CAUSE_RECORDING_INCOMPLETE ||
                           cause == CAUSE_NO_CALL_GRAPH))
        return mem_format("%s (%s)", cause_summary(cause), cause_name(cause));
    uint64_t whole = add_saturating(all, cause == CAUSE_LOST_SAMPLES ? samples : 0);
    return mem_format("%s (%s, %s of samples)", cause_summary(cause), cause_name(cause),
                      format_share(samples, whole).text);
}

char *closing_hint(const struct profile *profile, const char *arguments)
{
    struct health health = health_of_inputs(profile);
    uint64_t lost = health.by_cause[CAUSE_LOST_SAMPLES];
    uint64_t notable = add_saturating(health.samples, lost) / NOTABLE_LOSS;
    CLEANUP(losses_free) struct losses losses = {0};
    add_loss(&losses, CAUSE_RECORDING_INCOMPLETE, NO_ID,
             (double)health.by_cause[CAUSE_RECORDING_INCOMPLETE]);
    add_loss(&losses, CAUSE_NO_CALL_GRAPH, NO_ID, (double)health.by_cause[CAUSE_NO_CALL_GRAPH]);
    double affected = add_frame_losses(profile, health.samples, &losses) + (double)health.affected;
    add_loss(&losses, CAUSE_LOST_SAMPLES, NO_ID, (double)lost);
    add_loss(&losses, CAUSE_TOO_FEW_SAMPLES, NO_ID, (double)health.by_cause[CAUSE_TOO_FEW_SAMPLES]);
    if (!health.samples || affected + (double)lost <= (double)notable ||
        losses.total <= (double)notable)
        return NULL;
    AUTO_FREE char *top = describe(profile, health.samples, largest(&losses));
    return mem_format("%s; `reflame doctor%s` says what to do", top, arguments);
}
