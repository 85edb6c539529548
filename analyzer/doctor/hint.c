#include "analyzer/doctor/hint.h"

#include "analyzer/doctor/health.h"
#include "base/parallel.h"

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

/* Sums over the stacks that end at a node of the tree or pass through it. There may be millions,
 * and they only rank the losses, so single precision will do. */
struct node_sums {
    uint32_t depth;
    float samples;
    float frame_shares; /* Each sample counts as one over its number of frames. */
};

/* What the reader loses if a location is a gap, and if it is a frame without a name. */
struct location_loss {
    double as_gap, as_frame;
};

static struct location_loss *sum_by_location(const struct profile *profile)
{
    size_t count = stack_tree_size(&profile->stacks);
    struct location_loss *losses = NEW_ARRAY(struct location_loss, profile->locations.count);
    AUTO_FREE struct node_sums *sums = NEW_ARRAY(struct node_sums, count);
    for (stack_id id = 1; id < count; id++)
        sums[id].depth = sums[stack_tree_node(&profile->stacks, id).caller].depth + 1;
    VECTOR_EACH (entry, &profile->entries) {
        if (entry->stack == EMPTY_STACK)
            continue;
        struct stack_node leaf = stack_tree_node(&profile->stacks, entry->stack);
        losses[leaf.frame].as_frame += (double)entry->samples;
        sums[entry->stack].samples += (float)entry->samples;
        sums[leaf.caller].frame_shares += (float)entry->samples / (float)sums[entry->stack].depth;
    }
    for (stack_id id = count - 1; id != EMPTY_STACK; id--) {
        struct stack_node node = stack_tree_node(&profile->stacks, id);
        losses[node.frame].as_gap += sums[id].depth == 1 ? sums[id].samples : sums[id].samples / 2;
        if (sums[id].depth > START_FRAMES)
            losses[node.frame].as_frame += sums[id].frame_shares / 2;
        sums[node.caller].samples += sums[id].samples;
        sums[node.caller].frame_shares += sums[id].frame_shares;
    }
    return losses;
}

static void add_frame_losses(const struct profile *profile, const struct location_loss *sums,
                             struct losses *losses)
{
    for (size_t id = profile->locations.count; id--;) {
        const struct location *location = &profile->locations.items[id];
        if (location->cause)
            add_loss(losses, location->cause, location->object,
                     location->kind == FRAME_GAP ? sums[id].as_gap : sums[id].as_frame);
    }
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

struct hint_facts {
    const struct profile *profile;
    struct health health;
    struct location_loss *by_location;
};

static void find_facts(void *context, size_t part)
{
    struct hint_facts *facts = context;
    if (part)
        facts->by_location = sum_by_location(facts->profile);
    else
        facts->health = health_of_stacks(facts->profile);
}

char *closing_hint(const struct profile *profile, const char *arguments, unsigned threads)
{
    struct hint_facts facts = {.profile = profile};
    parallel_for(threads, 2, find_facts, &facts);
    AUTO_FREE struct location_loss *by_location = facts.by_location;
    struct health health = facts.health;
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
    add_frame_losses(profile, by_location, &losses);
    add_loss(&losses, CAUSE_LOST_SAMPLES, NO_ID, (double)lost);
    add_loss(&losses, CAUSE_TOO_FEW_SAMPLES, NO_ID, (double)health.by_cause[CAUSE_TOO_FEW_SAMPLES]);
    if (losses.total <= (double)notable)
        return NULL;
    AUTO_FREE char *top = describe(profile, &health, largest(&losses));
    return mem_format("%s; `reflame doctor%s` says what to do", top, arguments);
}
