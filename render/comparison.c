#include "render/comparison.h"

#include <math.h>

#include "base/text.h"

/* A relative change below this is floating-point error from multiplying by the scale. */
#define MIN_CHANGE 1e-9

struct copier {
    struct profile *to;
    const struct profile *from;
    string_id *strings;
    bool folds_names;
};

/* Folded text cannot hold a ';' in a name, as Rust's "[u8; 4]" has. To match that text, the other
 * side's names must be spelled as it does. */
static string_id copy_name(struct copier *copier, string_id name)
{
    struct pooled_string raw = string_pool_get(&copier->from->strings, name);
    if (!copier->folds_names)
        return copier->strings[name];
    CLEANUP(writer_free) struct writer folded = {0};
    write_folded_frame(&folded, raw.text, raw.length);
    return profile_intern(copier->to, writer_text(&folded));
}

static void copy_strings(struct copier *copier)
{
    for (string_id id = 1; id < string_pool_size(&copier->from->strings); id++) {
        struct pooled_string string = string_pool_get(&copier->from->strings, id);
        copier->strings[id] = string_pool_add(&copier->to->strings, string.text, string.length);
    }
}

static void copy_inputs(struct copier *copier)
{
    VECTOR_EACH (original, &copier->from->inputs) {
        struct profile_input input = *original;
        string_id *strings[] = {&input.name,   &input.graph,   &input.host,      &input.arch,
                                &input.kernel, &input.command, &input.call_graph};
        for (size_t i = 0; i < COUNT_OF(strings); i++)
            *strings[i] = copier->strings[*strings[i]];
        VECTOR_PUSH(&copier->to->inputs, input);
    }
}

static uint32_t copy_location(struct copier *copier, struct location location)
{
    location.name = copy_name(copier, location.name);
    location.file = copier->strings[location.file];
    if (location.object != NO_ID) {
        struct profile_object object = copier->from->objects.items[location.object];
        object.path = copier->strings[object.path];
        location.object = profile_add_object(copier->to, &object);
    }
    return profile_add_location(copier->to, &location);
}

/* Returns the new id of each stack. */
static stack_id *copy_stacks(struct copier *copier)
{
    const struct profile *from = copier->from;
    AUTO_FREE uint32_t *locations = NEW_ARRAY(uint32_t, from->locations.count);
    for (size_t id = 0; id < from->locations.count; id++)
        locations[id] = copy_location(copier, from->locations.items[id]);
    stack_id *stacks = NEW_ARRAY(stack_id, stack_tree_size(&from->stacks));
    for (stack_id id = 1; id < stack_tree_size(&from->stacks); id++) {
        struct stack_node node = stack_tree_node(&from->stacks, id);
        stacks[id] =
            stack_tree_push(&copier->to->stacks, stacks[node.caller], locations[node.frame]);
    }
    return stacks;
}

static struct error *copy_side(struct profile *to, const struct profile *from, bool folds_names,
                               struct cost *whole, struct profile_event *event)
{
    AUTO_FREE string_id *strings = NEW_ARRAY(string_id, string_pool_size(&from->strings));
    struct copier copier = {.to = to, .from = from, .strings = strings, .folds_names = folds_names};
    uint32_t first_input = to->inputs.count;
    copy_strings(&copier);
    copy_inputs(&copier);
    AUTO_FREE stack_id *stacks = copy_stacks(&copier);
    VECTOR_EACH (original, &from->entries) {
        struct profile_entry entry = *original;
        if (entry.event != from->entries.items[0].event)
            return error_create(ERROR_USAGE, "several events cannot be compared at once; "
                                             "choose one with --event NAME");
        struct profile_thread thread = from->threads.items[entry.thread];
        thread.input += first_input;
        thread.name = copy_name(&copier, thread.name);
        *event = (struct profile_event){.name = strings[from->events.items[entry.event].name],
                                        .unit = strings[from->events.items[entry.event].unit]};
        entry.stack = stacks[entry.stack];
        entry.thread = profile_add_thread(to, thread);
        entry.event = profile_add_event(to, *event);
        for (unsigned place = from->weight_decimals; place < to->weight_decimals; place++)
            if (__builtin_mul_overflow(entry.weight, 10, &entry.weight))
                return error_create(ERROR_UNSUPPORTED, "one input's weights are too large for the "
                                                       "decimals of the other's; round those");
        profile_add_entry(to, &entry);
        cost_add(whole, &entry);
    }
    return NULL;
}

/* Whole numbers in a folded file are taken for counts of samples. If they are periods, there seem
 * to be very many samples, and nothing is called noise that is not. */
static uint64_t count_samples(const struct view *view)
{
    if (view->total.kept.samples)
        return view->total.kept.samples;
    return view->profile->weight_decimals ? 0 : view->total.kept.weight;
}

static bool is_from_folded(const struct profile *profile)
{
    return profile->entries.count && !profile->events.items[profile->entries.items[0].event].name;
}

static char *describe_kept(const struct view *view)
{
    return view_total_is_partial(&view->total) ? view_describe_kept(view, &view->total) : NULL;
}

struct error *comparison_init(struct comparison *comparison, const struct view *before,
                              const struct view *after, bool normalize)
{
    *comparison = (struct comparison){
        .before_inputs = before->profile->inputs.count,
        .normalized = normalize,
        .scale = 1,
        .samples_before = count_samples(before),
        .samples_after = count_samples(after),
        .kept = {describe_kept(before), describe_kept(after)},
    };
    struct profile *profile = &comparison->profile;
    struct change *whole = &comparison->whole;
    profile->weight_decimals =
        max_u64(before->profile->weight_decimals, after->profile->weight_decimals);
    bool folds_names = is_from_folded(before->profile) || is_from_folded(after->profile);
    TRY(copy_side(profile, before->profile, folds_names, &whole->before,
                  &comparison->event_before));
    TRY(copy_side(profile, after->profile, folds_names, &whole->after, &comparison->event_after));
    if (normalize && whole->before.weight && whole->after.weight)
        comparison->scale = (double)whole->after.weight / (double)whole->before.weight;
    struct view_options options = {.naming = after->naming, .threads = after->threads};
    options.naming.label_events = false;
    return view_init(&comparison->view, profile, &options);
}

void comparison_free(struct comparison *comparison)
{
    free(comparison->kept[0]);
    free(comparison->kept[1]);
    view_free(&comparison->view);
    profile_free(&comparison->profile);
}

double comparison_relative_change(const struct comparison *comparison, const struct change *change)
{
    double before = (double)change->before.weight * comparison->scale;
    double after = (double)change->after.weight;
    double relative = (after - before) / fmax(before, after);
    return fabs(relative) > MIN_CHANGE ? relative : 0;
}

double comparison_change(const struct comparison *comparison, const struct change *change)
{
    if (comparison_relative_change(comparison, change) == 0)
        return 0;
    const struct change *whole = &comparison->whole;
    double all = whole->before.weight ? (double)whole->before.weight * comparison->scale
                                      : (double)whole->after.weight;
    return ((double)change->after.weight - (double)change->before.weight * comparison->scale) / all;
}

/* Normalized costs are two proportions of samples; others are two Poisson counts. */
bool comparison_is_noise(const struct comparison *comparison, const struct change *change)
{
    const struct change *whole = &comparison->whole;
    double count_before = (double)comparison->samples_before;
    double count_after = (double)comparison->samples_after;
    if (!count_before || !count_after || !whole->before.weight || !whole->after.weight)
        return false;
    double before = (double)change->before.weight, after = (double)change->after.weight;
    double variance = before * (double)whole->before.weight / count_before +
                      after * (double)whole->after.weight / count_after;
    if (comparison->normalized) {
        before /= (double)whole->before.weight;
        after /= (double)whole->after.weight;
        double both = (before * count_before + after * count_after) / (count_before + count_after);
        variance = both * (1 - both) * (1 / count_before + 1 / count_after);
    }
    return (after - before) * (after - before) <= NOISE_DEVIATIONS * NOISE_DEVIATIONS * variance;
}
