#include "render/comparison.h"

#include <math.h>

#include "base/text.h"
#include "render/clone_suffix.h"

/* Folded stacks with periods for weights. See count_samples(). */
enum {
    MIN_PERIOD = 10000, /* A timer's shortest, in nanoseconds. */
    MIN_STACKS_FOR_PERIOD = 10,
};

struct copier {
    struct profile *to;
    const struct profile *from;
    const struct string_pool *all_names; /* Of the frames of all runs, without sure suffixes. */
    string_id *strings;
    string_id *frame_names; /* By the old name, or 0 until it is needed. */
    bool folds_names;
};

/* Folded text cannot hold a ';' in a name, as Rust's "[u8; 4]" has. To match that text, the other
 * side's names must be spelled as it does. */
static string_id copy_name(struct copier *copier, const char *name)
{
    if (!copier->folds_names)
        return profile_intern(copier->to, name);
    CLEANUP(writer_free) struct writer folded = {0};
    write_folded_frame(&folded, name, strlen(name));
    return profile_intern(copier->to, writer_text(&folded));
}

/* "main.cold" is part of main in C, but a function of its own in Go. So a suffix without a number
 * is one only if some frame has the name without it. */
static string_id copy_frame_name(struct copier *copier, string_id id)
{
    if (!copier->frame_names[id]) {
        const char *name = profile_text(copier->from, id);
        CLEANUP(writer_free) struct writer bare = {0};
        if (write_without_clone_suffix(&bare, name) ||
            string_pool_find(copier->all_names, bare.data, bare.size))
            name = writer_text(&bare);
        copier->frame_names[id] = copy_name(copier, name);
    }
    return copier->frame_names[id];
}

static void add_frame_names(struct string_pool *names, const struct profile *profile)
{
    AUTO_FREE bool *is_added = NEW_ARRAY(bool, string_pool_size(&profile->strings));
    CLEANUP(writer_free) struct writer bare = {0};
    VECTOR_EACH (location, &profile->locations) {
        if (is_added[location->name])
            continue;
        is_added[location->name] = true;
        bare.size = 0;
        if (write_without_clone_suffix(&bare, profile_text(profile, location->name)))
            string_pool_add_text(names, writer_text(&bare));
    }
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
    location.name = copy_frame_name(copier, location.name);
    location.file = copier->strings[location.file];
    if (location.object != NO_ID) {
        struct profile_object object = copier->from->objects.items[location.object];
        object.path = copier->strings[object.path];
        location.object = profile_add_object(copier->to, &object);
    }
    return profile_add_location(copier->to, &location);
}

/* Whether the frame is a part that the compiler split off its caller, as "f.part.0" is of "f". */
static bool is_part_of_caller(const struct copier *copier, struct stack_node node)
{
    if (!node.caller)
        return false;
    string_id name = copier->from->locations.items[node.frame].name;
    string_id caller = profile_leaf(copier->from, node.caller)->name;
    return name != caller && copier->frame_names[name] == copier->frame_names[caller];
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
            is_part_of_caller(copier, node)
                ? stacks[node.caller]
                : stack_tree_push(&copier->to->stacks, stacks[node.caller], locations[node.frame]);
    }
    return stacks;
}

/* Set the copier's profiles and how it names frames. */
static struct error *copy_run(struct copier copier, struct cost *whole, struct profile_event *event)
{
    struct profile *to = copier.to;
    const struct profile *from = copier.from;
    AUTO_FREE string_id *strings = copier.strings =
        NEW_ARRAY(string_id, string_pool_size(&from->strings));
    AUTO_FREE string_id *names = NEW_ARRAY(string_id, string_pool_size(&from->strings));
    copier.frame_names = names;
    uint32_t first_input = to->inputs.count;
    copy_strings(&copier);
    copy_inputs(&copier);
    AUTO_FREE stack_id *stacks = copy_stacks(&copier);
    AUTO_FREE uint32_t *threads = NEW_ARRAY(uint32_t, from->threads.count);
    for (size_t id = 0; id < from->threads.count; id++) {
        struct profile_thread thread = from->threads.items[id];
        thread.input += first_input;
        thread.name = copy_name(&copier, profile_text(from, thread.name));
        threads[id] = profile_add_thread(to, thread);
    }
    VECTOR_EACH (original, &from->entries) {
        struct profile_entry entry = *original;
        if (entry.event != from->entries.items[0].event)
            return error_create(ERROR_USAGE, "several events cannot be compared at once; "
                                             "choose one with --event NAME");
        *event = (struct profile_event){.name = strings[from->events.items[entry.event].name],
                                        .unit = strings[from->events.items[entry.event].unit]};
        entry.stack = stacks[entry.stack];
        entry.thread = threads[entry.thread];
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

/* The period of a timer, if the weights are plainly multiples of one: the smallest divides them
 * all, and several stacks have it. Otherwise 1. */
static uint64_t find_period(const struct profile *profile)
{
    uint64_t smallest = UINT64_MAX;
    VECTOR_EACH (entry, &profile->entries)
        smallest = min_u64(smallest, entry->weight ?: UINT64_MAX);
    if (smallest < MIN_PERIOD || profile->entries.count < MIN_STACKS_FOR_PERIOD)
        return 1;
    size_t single = 0;
    VECTOR_EACH (entry, &profile->entries) {
        if (entry->weight % smallest)
            return 1;
        single += entry->weight == smallest;
    }
    /* Round counts that someone typed would pass too, but those are seldom so far apart. */
    bool is_skewed = false;
    VECTOR_EACH (entry, &profile->entries)
        is_skewed |= entry->weight / smallest >= MIN_STACKS_FOR_PERIOD;
    return single > 1 && is_skewed ? smallest : 1;
}

/* Other whole numbers in a folded file are taken for counts of samples. If they are periods that
 * vary, there seem to be very many samples, and nothing is called noise that is not. */
static uint64_t count_samples(const struct view *view)
{
    if (view->total.kept.samples)
        return view->total.kept.samples;
    return view->profile->weight_decimals ? 0
                                          : view->total.kept.weight / find_period(view->profile);
}

static bool is_from_folded(const struct profile *profile)
{
    return profile->entries.count && !profile->events.items[profile->entries.items[0].event].name;
}

static char *describe_kept(struct compared_views side)
{
    struct view_total total = {0};
    for (size_t i = 0; i < side.count; i++) {
        add_cost(&total.kept, side.runs[i].total.kept);
        add_cost(&total.unfiltered, side.runs[i].total.unfiltered);
    }
    return view_total_is_partial(&total) ? view_describe_kept(side.runs, &total) : NULL;
}

static const char *unit_text(const struct profile *profile, struct profile_event event)
{
    return event.unit ? profile_text(profile, event.unit) : "bare numbers";
}

static struct error *copy_side(struct comparison *comparison, struct copier copier,
                               enum compared_side side, struct compared_views views)
{
    const struct profile *profile = &comparison->profile;
    bool is_after = side == SIDE_AFTER;
    struct profile_event *first = is_after ? &comparison->event_after : &comparison->event_before;
    uint64_t *samples = is_after ? &comparison->samples_after : &comparison->samples_before;
    for (size_t i = 0; i < views.count; i++) {
        struct compared_run run = {.side = side, .samples = count_samples(&views.runs[i])};
        struct profile_event event = {0};
        copier.from = views.runs[i].profile;
        TRY(copy_run(copier, &run.whole, &event));
        if (i == 0)
            *first = event;
        if (event.unit != first->unit)
            return error_create(
                ERROR_UNSUPPORTED,
                "%s counts %s, but the first run of its side counts %s; runs must be alike",
                profile_text(profile, profile_input_file(&VECTOR_LAST(&profile->inputs))),
                unit_text(profile, event), unit_text(profile, *first));
        while (comparison->run_of_input.count < profile->inputs.count)
            VECTOR_PUSH(&comparison->run_of_input, comparison->runs.count);
        VECTOR_PUSH(&comparison->runs, run);
        add_cost(is_after ? &comparison->whole.after : &comparison->whole.before, run.whole);
        *samples = add_saturating(*samples, run.samples);
    }
    comparison->kept[side] = describe_kept(views);
    return NULL;
}

struct error *comparison_init_runs(struct comparison *comparison,
                                   const struct compared_views sides[SIDE_COUNT], bool normalize)
{
    *comparison = (struct comparison){
        .normalized = normalize,
        .scale = (double)sides[SIDE_AFTER].count / (double)sides[SIDE_BEFORE].count,
    };
    struct profile *profile = &comparison->profile;
    CLEANUP(string_pool_free) struct string_pool all_names = {0};
    struct copier copier = {.to = profile, .all_names = &all_names};
    for (enum compared_side side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < sides[side].count; i++) {
            const struct profile *run = sides[side].runs[i].profile;
            profile->weight_decimals = max_u64(profile->weight_decimals, run->weight_decimals);
            copier.folds_names |= is_from_folded(run);
            add_frame_names(&all_names, run);
        }
    }
    TRY(copy_side(comparison, copier, SIDE_BEFORE, sides[SIDE_BEFORE]));
    comparison->before_inputs = profile->inputs.count;
    TRY(copy_side(comparison, copier, SIDE_AFTER, sides[SIDE_AFTER]));
    const struct change *whole = &comparison->whole;
    if (normalize && whole->before.weight && whole->after.weight)
        comparison->scale = (double)whole->after.weight / (double)whole->before.weight;
    struct view_options options = {.naming = sides[SIDE_AFTER].runs->naming,
                                   .threads = sides[SIDE_AFTER].runs->threads};
    options.naming.label_events = false;
    return view_init(&comparison->view, profile, &options);
}

struct error *comparison_init(struct comparison *comparison, const struct view *before,
                              const struct view *after, bool normalize)
{
    struct compared_views sides[] = {{.runs = before, .count = 1}, {.runs = after, .count = 1}};
    return comparison_init_runs(comparison, sides, normalize);
}

size_t comparison_runs(const struct comparison *comparison, enum compared_side side)
{
    size_t count = 0;
    VECTOR_EACH (run, &comparison->runs)
        count += run->side == side;
    return count;
}

uint64_t comparison_scale_before(const struct comparison *comparison, uint64_t weight)
{
    if (comparison->scale == 1)
        return weight;
    double scaled = round((double)weight * comparison->scale);
    return scaled < (double)UINT64_MAX ? (uint64_t)scaled : UINT64_MAX;
}

void comparison_free(struct comparison *comparison)
{
    VECTOR_FREE(&comparison->runs);
    VECTOR_FREE(&comparison->run_of_input);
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
    return fabs(relative) > MIN_RELATIVE_CHANGE ? relative : 0;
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
