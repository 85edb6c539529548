#include "analyzer/doctor/hint.h"

#include "analyzer/doctor/health.h"

enum {
    START_FRAMES = 3,
    NOTABLE_LOSS = 20, /* One sample in this many. */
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

/* Sums over the stacks that end at a node of the tree or pass through it. */
struct node_sums {
    uint32_t depth;
    double self, samples;
    double frame_shares; /* Each sample counts as one over its number of frames. */
};

static void add_frame_losses(const struct profile *profile, struct losses *losses)
{
    size_t count = stack_tree_size(&profile->stacks);
    AUTO_FREE struct node_sums *sums = NEW_ARRAY(struct node_sums, count);
    for (stack_id id = 1; id < count; id++)
        sums[id].depth = sums[stack_tree_node(&profile->stacks, id).caller].depth + 1;
    VECTOR_EACH (entry, &profile->entries)
        sums[entry->stack].self += (double)entry->samples;
    for (stack_id id = count - 1; id != EMPTY_STACK; id--) {
        struct node_sums *node = &sums[id];
        const struct location *location = profile_leaf(profile, id);
        node->samples += node->self;
        if (location->kind == FRAME_GAP)
            add_loss(losses, location->cause, location->object,
                     node->samples / (node->depth == 1 ? 1 : 2));
        else if (location->cause)
            add_loss(losses, location->cause, location->object,
                     node->self + (node->depth > START_FRAMES ? node->frame_shares / 2 : 0));
        struct node_sums *caller = &sums[stack_tree_node(&profile->stacks, id).caller];
        caller->samples += node->samples;
        caller->frame_shares += node->frame_shares + node->self / node->depth;
    }
}

static uint64_t samples_with(const struct profile *profile, const struct loss *loss)
{
    AUTO_FREE bool *has = NEW_ARRAY(bool, stack_tree_size(&profile->stacks));
    for (stack_id id = 1; id < stack_tree_size(&profile->stacks); id++) {
        const struct location *location = profile_leaf(profile, id);
        has[id] = has[stack_tree_node(&profile->stacks, id).caller] ||
                  (location->cause == loss->cause && location->object == loss->object);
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

static char *describe(const struct profile *profile, const struct health *health,
                      const struct loss *loss)
{
    enum cause cause = loss->cause;
    if (loss->object != NO_ID) {
        AUTO_FREE char *path =
            text_make_safe(profile_text(profile, profile->objects.items[loss->object].path));
        return mem_format("%s: %s (%s, %s of samples)", path, cause_summary(cause),
                          cause_name(cause),
                          format_share(samples_with(profile, loss), health->samples).text);
    }
    uint64_t samples = health->by_cause[cause];
    if (samples == health->samples &&
        (cause == CAUSE_TOO_FEW_SAMPLES || cause == CAUSE_RECORDING_INCOMPLETE ||
         cause == CAUSE_NO_CALL_GRAPH))
        return mem_format("%s (%s)", cause_summary(cause), cause_name(cause));
    uint64_t whole = add_saturating(health->samples, cause == CAUSE_LOST_SAMPLES ? samples : 0);
    return mem_format("%s (%s, %s of samples)", cause_summary(cause), cause_name(cause),
                      format_share(samples, whole).text);
}

char *closing_hint(const struct profile *profile, const char *arguments)
{
    struct health health = health_of(profile);
    uint64_t lost = health.by_cause[CAUSE_LOST_SAMPLES];
    uint64_t notable = add_saturating(health.samples, lost) / NOTABLE_LOSS;
    if (!health.samples || add_saturating(health.affected, lost) <= notable)
        return NULL;
    CLEANUP(losses_free) struct losses losses = {0};
    add_loss(&losses, CAUSE_RECORDING_INCOMPLETE, NO_ID,
             (double)health.by_cause[CAUSE_RECORDING_INCOMPLETE]);
    VECTOR_EACH (entry, &profile->entries)
        if (sample_lacks_call_graph(profile, entry))
            add_loss(&losses, CAUSE_NO_CALL_GRAPH, NO_ID, (double)entry->samples);
    add_frame_losses(profile, &losses);
    add_loss(&losses, CAUSE_LOST_SAMPLES, NO_ID, (double)lost);
    add_loss(&losses, CAUSE_TOO_FEW_SAMPLES, NO_ID, (double)health.by_cause[CAUSE_TOO_FEW_SAMPLES]);
    if (losses.total <= (double)notable)
        return NULL;
    AUTO_FREE char *top = describe(profile, &health, largest(&losses));
    return mem_format("%s; `reflame doctor%s` says what to do", top, arguments);
}
