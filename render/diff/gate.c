#include "render/diff/gate.h"

#include <math.h>

/* The chance that noise alone takes any of the functions over its bound. It is shared equally among
 * them (Bonferroni's correction), which holds however they depend on each other. In simulated runs,
 * 2.5% gave up to 4% of false alarms, since the noise is itself an estimate. */
#define FALSE_ALARM_RATE 0.01
/* The whole has a chance of its own, so that it is not harder to see in a program of many
 * functions. It is one tail of the table's 99% interval. */
#define WHOLE_FALSE_ALARM_RATE 0.005

/* A machine's speed moves all functions at once, and can hide one function's growth from a test as
 * strict as that. Shares are free of it. So a function also fails if its share passes the strict
 * test and its cost this milder one, which is there because a share also grows when something else
 * gets faster. */
#define CONFIRMATION_PROBABILITY 0.025

struct judge {
    const struct function_changes *changes;
    double threshold, probability;
};

static double growth_of(const struct run_costs *costs)
{
    return costs->mean[SIDE_AFTER] - costs->mean[SIDE_BEFORE];
}

static bool has_several_runs(const struct judge *judge)
{
    return judge->changes->comparison->runs.count > SIDE_COUNT;
}

static bool has_grown_beyond_noise(const struct noise_model *model, const struct run_costs *costs,
                                   double probability)
{
    return growth_of(costs) > MIN_RELATIVE_CHANGE * costs->mean[SIDE_BEFORE] &&
           noise_is_exceeded(noise_of(model, costs), growth_of(costs), probability);
}

static enum test_outcome outcome_of(const struct judge *judge, const struct cost_change *change)
{
    const struct function_changes *changes = judge->changes;
    const struct run_costs *costs = &change->runs;
    if (growth_of(costs) <= (judge->threshold + MIN_RELATIVE_CHANGE) * costs->mean[SIDE_BEFORE])
        return TEST_PASSED;
    if (has_grown_beyond_noise(&changes->noise, costs, judge->probability))
        return TEST_FAILED;
    return has_several_runs(judge) &&
                   has_grown_beyond_noise(&changes->share_noise, &change->shares,
                                          judge->probability) &&
                   has_grown_beyond_noise(&changes->noise, costs, CONFIRMATION_PROBABILITY)
               ? TEST_FAILED
               : TEST_WITHIN_NOISE;
}

static double relative_bound(const struct judge *judge, const struct noise_model *model,
                             const struct run_costs *costs, double probability, bool sampling_only)
{
    struct noise noise = noise_if_grown(model, costs, 1 + judge->threshold, sampling_only);
    return noise_bound(noise, probability) / costs->mean[SIDE_BEFORE];
}

/* The least growth of this cost alone that fails in either way. */
static double resolution_of(const struct judge *judge, const struct cost_change *change,
                            bool sampling_only)
{
    const struct function_changes *changes = judge->changes;
    if (change->runs.mean[SIDE_BEFORE] <= 0)
        return 0;
    double by_cost =
        relative_bound(judge, &changes->noise, &change->runs, judge->probability, sampling_only);
    if (sampling_only || !has_several_runs(judge))
        return by_cost;
    /* A cost with the share p must grow by r / (1 - p (1 + r)) for its share to grow by r. */
    double r =
        relative_bound(judge, &changes->share_noise, &change->shares, judge->probability, false);
    double room = 1 - (1 + r) * change->shares.mean[SIDE_BEFORE] / changes->share_noise.mean_whole;
    double confirmed =
        relative_bound(judge, &changes->noise, &change->runs, CONFIRMATION_PROBABILITY, false);
    return room > MIN_RELATIVE_CHANGE ? fmin(by_cost, fmax(r / room, confirmed)) : by_cost;
}

static struct gate_test make_test(const struct judge *judge, const struct cost_change *change)
{
    return (struct gate_test){
        .outcome = outcome_of(judge, change),
        .resolution = resolution_of(judge, change, false),
        .sampling_resolution = resolution_of(judge, change, true),
    };
}

static bool is_tested(const struct function_changes *changes,
                      const struct function_change *function)
{
    return changes->has_selection ? function->is_selected
                                  : function->is_large && function->is_named_code;
}

/* By name: the functions that failed, and those that would have if --function had not left them
 * out. Any of them can be the cause of its callers' growth. */
static bool *find_grown_functions(const struct gate *gate, const struct judge *judge)
{
    const struct function_changes *changes = judge->changes;
    bool *has_grown = NEW_ARRAY(bool, changes->end);
    for (size_t name = 1; name < changes->end; name++) {
        const struct function_change *function = &changes->functions[name];
        has_grown[name] = gate->tests[name].outcome == TEST_FAILED ||
                          (function->is_large && function->is_named_code &&
                           outcome_of(judge, &function->total) == TEST_FAILED);
    }
    return has_grown;
}

/* By node, the innermost node on its stack whose function has grown, or the root. Only stacks that
 * are part of a failed test count. */
static uint32_t *find_innermost_grown(const struct gate *gate, const struct judge *judge)
{
    const struct call_tree *tree = &judge->changes->tree;
    AUTO_FREE bool *has_grown = find_grown_functions(gate, judge);
    uint32_t *innermost = NEW_ARRAY(uint32_t, tree->nodes.count);
    for (uint32_t id = 1; id < tree->nodes.count; id++) {
        const struct call_node *node = &tree->nodes.items[id];
        bool counts = innermost[node->parent] || gate->tests[0].outcome == TEST_FAILED ||
                      gate->tests[node->name].outcome == TEST_FAILED;
        innermost[id] = counts && has_grown[node->name] ? id : innermost[node->parent];
    }
    return innermost;
}

/* By name, the node to which the largest growth is attributed. */
static uint32_t *find_worst_calls(const struct function_changes *changes, const uint32_t *innermost)
{
    const struct comparison *comparison = changes->comparison;
    const struct call_tree *tree = &changes->tree;
    AUTO_FREE double *growths = NEW_ARRAY(double, tree->nodes.count);
    for (size_t id = 0; id < comparison->profile.entries.count; id++) {
        const struct profile_entry *entry = &comparison->profile.entries.items[id];
        double sign = comparison_is_before(comparison, entry) ? -comparison->scale : 1;
        growths[innermost[tree->entry_nodes[id]]] += sign * (double)entry->weight;
    }
    uint32_t *worst = NEW_ARRAY(uint32_t, changes->end);
    for (uint32_t id = 1; id < tree->nodes.count; id++) {
        uint32_t *known = &worst[tree->nodes.items[id].name];
        if (innermost[id] == id && (!*known || growths[id] > growths[*known]))
            *known = id;
    }
    return worst;
}

static int compare_causes(const void *first, const void *second)
{
    const struct gate_cause *a = first, *b = second;
    return COMPARE(b->growth, a->growth) ?: COMPARE(a->node, b->node);
}

/* Each sample is attributed to the innermost function on its stack that has grown. A function is a
 * cause if what is attributed to it fails the test by itself. So main, whose growth is all in a
 * callee, is none, while a function that calls a hundred small ones more often is. */
static void find_causes(struct gate *gate, const struct judge *judge)
{
    const struct function_changes *changes = judge->changes;
    const struct call_tree *tree = &changes->tree;
    AUTO_FREE uint32_t *innermost = find_innermost_grown(gate, judge);
    AUTO_FREE uint32_t *worst_calls = find_worst_calls(changes, innermost);
    AUTO_FREE uint32_t *names = NEW_ARRAY(uint32_t, tree->nodes.count);
    for (size_t id = 0; id < tree->nodes.count; id++)
        names[id] = tree->nodes.items[innermost[id]].name;
    AUTO_FREE struct cost_change *own = sum_changes_by_key(changes, names, changes->end);
    struct gate_cause largest = {0};
    for (string_id name = 1; name < changes->end; name++) {
        struct gate_cause cause = {
            .function = name, .node = worst_calls[name], .growth = growth_of(&own[name].runs)};
        if (cause.growth > largest.growth)
            largest = cause;
        if (cause.node && outcome_of(judge, &own[name]) == TEST_FAILED)
            VECTOR_PUSH(&gate->causes, cause);
    }
    /* The growth may be spread so that no part of it is beyond noise. */
    if (!gate->causes.count && largest.function)
        VECTOR_PUSH(&gate->causes, largest);
    VECTOR_SORT(&gate->causes, compare_causes);
}

void gate_decide(struct gate *gate, const struct function_changes *changes, double threshold)
{
    *gate =
        (struct gate){.threshold = threshold, .tests = NEW_ARRAY(struct gate_test, changes->end)};
    for (size_t name = 1; name < changes->end; name++)
        gate->tested += is_tested(changes, &changes->functions[name]);
    struct judge judge = {
        .changes = changes,
        .threshold = threshold,
        .probability = FALSE_ALARM_RATE / (double)max_u64(gate->tested, 2),
    };
    struct judge of_whole = judge;
    of_whole.probability = WHOLE_FALSE_ALARM_RATE;
    gate->tests[0] = make_test(&of_whole, &changes->whole);
    for (size_t name = 1; name < changes->end; name++)
        if (is_tested(changes, &changes->functions[name]))
            gate->tests[name] = make_test(&judge, &changes->functions[name].total);
    for (size_t name = 0; name < changes->end; name++)
        gate->has_failed |= gate->tests[name].outcome == TEST_FAILED;
    if (gate->has_failed)
        find_causes(gate, &judge);
}

void gate_free(struct gate *gate)
{
    free(gate->tests);
    VECTOR_FREE(&gate->causes);
}
