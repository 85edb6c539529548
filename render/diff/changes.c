#include "render/diff/changes.h"

#include <math.h>

#include "base/statistics.h"
#include "render/filter/pattern.h"

/* Each tail outside the 99% interval, which is also what NOISE_DEVIATIONS stands for. */
#define TAIL_PROBABILITY 0.005

static uint32_t run_of(const struct comparison *comparison, const struct profile_entry *entry)
{
    return comparison->run_of_input.items[comparison->profile.threads.items[entry->thread].input];
}

/* `weights` has a row for each key, and a column for each run. */
static struct cost_change change_in_row(const struct function_changes *changes,
                                        const uint64_t *weights, size_t row)
{
    const struct comparison *comparison = changes->comparison;
    weights += row * comparison->runs.count;
    struct cost_change change = {
        .runs = summarize_runs(&changes->noise, weights),
        .shares = summarize_runs(&changes->share_noise, weights),
    };
    for (size_t run = 0; run < comparison->runs.count; run++) {
        struct cost *sum = comparison->runs.items[run].side == SIDE_BEFORE ? &change.sums.before
                                                                           : &change.sums.after;
        sum->weight = add_saturating(sum->weight, weights[run]);
    }
    return change;
}

struct cost_change *sum_changes_by_key(const struct function_changes *changes, const uint32_t *keys,
                                       size_t key_count)
{
    const struct comparison *comparison = changes->comparison;
    size_t runs = comparison->runs.count;
    AUTO_FREE uint64_t *weights = mem_alloc(key_count, runs * sizeof(uint64_t));
    for (size_t id = 0; id < comparison->profile.entries.count; id++) {
        const struct profile_entry *entry = &comparison->profile.entries.items[id];
        uint64_t *sum =
            &weights[keys[changes->tree.entry_nodes[id]] * runs + run_of(comparison, entry)];
        *sum = add_saturating(*sum, entry->weight);
    }
    struct cost_change *sums = NEW_ARRAY(struct cost_change, key_count);
    for (size_t key = 0; key < key_count; key++)
        sums[key] = change_in_row(changes, weights, key);
    return sums;
}

/* By node: whether no caller of it, at any distance, has the same name. */
static bool *find_outermost_calls(const struct call_tree *tree)
{
    bool *outermost = NEW_ARRAY(bool, tree->nodes.count);
    AUTO_FREE uint32_t *open_calls = NEW_ARRAY(uint32_t, string_pool_size(&tree->names));
    for (struct tree_walk walk = {.tree = tree}; tree_walk_next(&walk);) {
        uint32_t *open = &open_calls[tree->nodes.items[walk.node].name];
        if (walk.is_leaving)
            --*open;
        else
            outermost[walk.node] = (*open)++ == 0;
    }
    return outermost;
}

static void sum_totals(struct function_changes *changes)
{
    const struct comparison *comparison = changes->comparison;
    const struct call_tree *tree = &changes->tree;
    size_t runs = comparison->runs.count;
    AUTO_FREE bool *outermost = find_outermost_calls(tree);
    AUTO_FREE uint64_t *weights = mem_alloc(changes->end, runs * sizeof(uint64_t));
    AUTO_FREE uint64_t *below = NEW_ARRAY(uint64_t, tree->nodes.count);
    size_t next = 0; /* The entries are run by run. */
    for (size_t run = 0; run < runs; run++) {
        for (; next < comparison->profile.entries.count; next++) {
            const struct profile_entry *entry = &comparison->profile.entries.items[next];
            if (run_of(comparison, entry) != run)
                break;
            uint64_t *sum = &below[tree->entry_nodes[next]];
            *sum = add_saturating(*sum, entry->weight);
        }
        for (uint32_t id = tree->nodes.count - 1; id != CALL_TREE_ROOT; id--) {
            if (!below[id])
                continue;
            const struct call_node *node = &tree->nodes.items[id];
            uint64_t *total = &weights[node->name * runs + run];
            *total = add_saturating(*total, outermost[id] ? below[id] : 0);
            below[node->parent] = add_saturating(below[node->parent], below[id]);
            below[id] = 0;
        }
        weights[run] = comparison->runs.items[run].whole.weight; /* No function has name 0. */
    }
    changes->whole = change_in_row(changes, weights, 0);
    for (size_t name = 1; name < changes->end; name++)
        changes->functions[name].total = change_in_row(changes, weights, name);
}

static void sum_self_costs(struct function_changes *changes)
{
    const struct call_tree *tree = &changes->tree;
    AUTO_FREE uint32_t *names = NEW_ARRAY(uint32_t, tree->nodes.count);
    for (size_t id = 0; id < tree->nodes.count; id++) {
        const struct call_node *node = &tree->nodes.items[id];
        names[id] = node->name;
        changes->functions[node->name].is_named_code |=
            node->kind != FRAME_LABEL && call_tree_name(tree, id).text[0] != '[';
    }
    AUTO_FREE struct cost_change *self = sum_changes_by_key(changes, names, changes->end);
    for (size_t name = 1; name < changes->end; name++)
        changes->functions[name].self = self[name];
}

static bool is_large(struct cost part, struct cost whole)
{
    return part.weight && (double)part.weight >= MIN_TESTED_SHARE * (double)whole.weight;
}

static void fit_noise(struct function_changes *changes)
{
    const struct change *whole = &changes->whole.sums;
    AUTO_VECTOR VECTOR(struct run_costs) large = {0}, shares = {0};
    for (size_t name = 1; name < changes->end; name++) {
        struct function_change *function = &changes->functions[name];
        function->is_large = is_large(function->total.sums.before, whole->before) ||
                             is_large(function->total.sums.after, whole->after);
        if (function->is_large && function->is_named_code) {
            VECTOR_PUSH(&large, function->total.runs);
            VECTOR_PUSH(&shares, function->total.shares);
        }
    }
    noise_model_fit(&changes->noise, &changes->whole.runs, large.items, large.count);
    noise_model_fit(&changes->share_noise, &changes->whole.shares, shares.items, shares.count);
}

struct error *function_changes_build(struct function_changes *changes,
                                     const struct comparison *comparison, const char *selection)
{
    *changes = (struct function_changes){
        .comparison = comparison,
        .noise = noise_model_create(comparison, comparison->normalized),
        .share_noise = noise_model_create(comparison, true),
        .has_selection = selection,
    };
    CLEANUP(pattern_destroy_cleanup) struct pattern *pattern = NULL;
    TRY(pattern_create("--function", selection, &pattern));
    call_tree_build(&changes->tree, &comparison->view, ESCAPE_SAFE, NULL);
    changes->end = string_pool_size(&changes->tree.names);
    changes->functions = NEW_ARRAY(struct function_change, changes->end);
    sum_totals(changes);
    sum_self_costs(changes);
    fit_noise(changes);
    for (string_id name = 1; name < changes->end; name++)
        changes->functions[name].is_selected = pattern_matches(pattern, &changes->tree.names, name);
    return NULL;
}

void function_changes_free(struct function_changes *changes)
{
    call_tree_free(&changes->tree);
    free(changes->functions);
}

struct relative_change relative_change_of(const struct function_changes *changes,
                                          const struct cost_change *change)
{
    double before = change->runs.mean[SIDE_BEFORE], after = change->runs.mean[SIDE_AFTER];
    if (before <= 0)
        return (struct relative_change){.value = after > 0 ? INFINITY : 0, .error = NAN};
    struct noise noise = noise_of(&changes->noise, &change->runs);
    double ratio = after / before;
    /* The delta method, for a quotient of independent means. */
    double error =
        sqrt(noise.variance[SIDE_AFTER] + ratio * ratio * noise.variance[SIDE_BEFORE]) / before;
    bool is_known = after > 0 && comparison_knows_noise(changes->comparison);
    return (struct relative_change){
        .value = fabs(ratio - 1) > MIN_RELATIVE_CHANGE ? ratio - 1 : 0,
        .error = is_known ? error * student_t_critical(TAIL_PROBABILITY, noise.degrees) : NAN,
    };
}

bool change_is_beyond_noise(const struct function_changes *changes,
                            const struct cost_change *change)
{
    const struct comparison *comparison = changes->comparison;
    if (comparison_change(comparison, &change->sums) == 0)
        return false;
    /* With one run a side, the test is the one that colours the graph. */
    if (comparison->runs.count == SIDE_COUNT)
        return !comparison_is_noise(comparison, &change->sums);
    double difference = change->runs.mean[SIDE_AFTER] - change->runs.mean[SIDE_BEFORE];
    return noise_is_exceeded(noise_of(&changes->noise, &change->runs), fabs(difference),
                             TAIL_PROBABILITY);
}
