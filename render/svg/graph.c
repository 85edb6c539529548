#include "render/svg/graph.h"

#include <math.h>

#include "render/order.h"

enum {
    DEFAULT_WIDTH = 1200,
    DEFAULT_FONT_SIZE = 12,
    DEFAULT_FRAME_HEIGHT = 18,
    /* Few stacks have this many samples, whereas one period of cycles or nanoseconds is more. */
    MIN_MEAN_PERIOD = 50000,
};

/* In pixels. A thinner box is too faint to see, and only makes the file larger. */
#define DEFAULT_MIN_WIDTH 0.25
#define DEFAULT_FONT "system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif"

static const char *default_title(const struct graph *graph)
{
    if (graph->comparison)
        return "Differential Flame Graph";
    if (graph->options.flame_chart)
        return "Flame Chart";
    return graph->options.inverted ? "Icicle Graph" : "Flame Graph";
}

static void fill_in_defaults(struct graph *graph)
{
    struct svg_options *options = &graph->options;
    options->title = options->title && *options->title ? options->title : default_title(graph);
    options->subtitle = options->subtitle ?: "";
    options->font_family = options->font_family ?: DEFAULT_FONT;
    options->name_type = options->name_type ?: "Function:";
    options->width = options->width ?: DEFAULT_WIDTH;
    options->font_size = options->font_size ?: DEFAULT_FONT_SIZE;
    if (!options->frame_height)
        options->frame_height = ceil(options->font_size * DEFAULT_FRAME_HEIGHT / DEFAULT_FONT_SIZE);
    if (!options->min_width.is_given)
        options->min_width.amount = DEFAULT_MIN_WIDTH;
}

/* Folded stacks do not say what they count. flamegraph.pl calls every weight "samples"; here
 * weights that look like summed periods, or have fractions, get no unit. */
static const char *guess_unit(const struct view *view)
{
    uint64_t mean = view->total.kept.weight / max_u64(view->profile->entries.count, 1);
    return view->profile->weight_decimals || mean >= MIN_MEAN_PERIOD ? "" : "samples";
}

static void put_in_order(struct graph *graph)
{
    const struct call_tree *tree = &graph->tree;
    size_t count = tree->nodes.count, entries = graph->view.profile->entries.count;
    AUTO_FREE uint32_t *descendants = NEW_ARRAY(uint32_t, count);
    for (uint32_t node = count - 1; node > CALL_TREE_ROOT; node--)
        descendants[tree->nodes.items[node].parent] += descendants[node] + 1;
    graph->depths = NEW_ARRAY(uint32_t, count);
    AUTO_FREE uint32_t *preorder = NEW_ARRAY(uint32_t, count);
    for (uint32_t node = CALL_TREE_ROOT; node < count; node++) {
        uint32_t next = preorder[node] + 1;
        CALL_TREE_EACH_CHILD (child, tree, node) {
            graph->depths[child] = graph->depths[node] + 1;
            preorder[child] = next;
            next += descendants[child] + 1;
        }
    }
    AUTO_FREE uint32_t *postorder = NEW_ARRAY(uint32_t, entries);
    for (size_t entry = 0; entry < entries; entry++) {
        uint32_t node = tree->entry_nodes[entry];
        postorder[entry] = preorder[node] + descendants[node] - graph->depths[node];
    }
    graph->entry_order = order_by_key(postorder, entries, count);
}

static bool has_runtime(const struct graph *graph)
{
    for (size_t id = 0; id < graph->view.profile->locations.count; id++)
        if (graph->roles[id] != ROLE_NATIVE)
            return true;
    return false;
}

/* Not so in a sum of a recording and a graph that holds no single samples. */
static bool all_samples_are_listed(const struct profile *profile)
{
    AUTO_FREE uint64_t *weights = NEW_ARRAY(uint64_t, profile->entries.count);
    VECTOR_EACH (sample, &profile->samples)
        weights[sample->entry] = add_saturating(weights[sample->entry], sample->weight);
    for (size_t id = 0; id < profile->entries.count; id++)
        if (weights[id] != profile->entries.items[id].weight)
            return false;
    return true;
}

static bool all_inputs_have_times(const struct profile *profile)
{
    VECTOR_EACH (entry, &profile->entries)
        if (!profile->inputs.items[profile->threads.items[entry->thread].input].last_time)
            return false;
    return true;
}

void graph_init(struct graph *graph, const struct view *view, const struct comparison *comparison,
                const struct svg_options *options)
{
    *graph = (struct graph){.view = *view, .comparison = comparison, .options = *options};
    fill_in_defaults(graph);
    graph->plain_unit = guess_unit(view);
    const struct profile *profile = view->profile;
    graph->roles = find_code_roles(profile);
    graph->has_runtime = has_runtime(graph);
    VECTOR_EACH (entry, &profile->entries)
        graph->has_several_events |= !comparison && entry->event != profile->entries.items[0].event;
    graph->view.naming.label_events |= graph->has_several_events && !profile->default_event;
    bool has_samples = profile->samples.count && all_samples_are_listed(profile);
    graph->has_times = has_samples && all_inputs_have_times(profile);
    graph->stores_samples = has_samples && options->flame_chart;
}

/* Events get equal shares, since their units differ. So do the sides of a comparison, if it is
 * normalized. */
double graph_entry_size(const struct graph *graph, const struct profile_entry *entry)
{
    double weight = (double)entry->weight;
    if (graph->has_several_events && entry->weight)
        return weight / (double)graph->view.event_totals[entry->event].kept.weight;
    if (graph->comparison && comparison_is_before(graph->comparison, entry))
        return weight * graph->comparison->scale;
    return weight;
}

static double *entry_shares(const struct graph *graph)
{
    const struct profile *profile = graph->view.profile;
    double *shares = NEW_ARRAY(double, profile->entries.count), whole = 0;
    for (size_t id = 0; id < profile->entries.count; id++)
        whole += shares[id] = graph_entry_size(graph, &profile->entries.items[id]);
    for (size_t id = 0; whole > 0 && id < profile->entries.count; id++)
        shares[id] /= whole;
    return shares;
}

void graph_build_tree(struct graph *graph, double least_share)
{
    /* Merged from the leaf, narrow subtrees add up to wide boxes. */
    AUTO_FREE double *shares = graph->options.reverse ? NULL : entry_shares(graph);
    call_tree_build(&graph->tree, &graph->view, ESCAPE_SAFE,
                    shares ? &(struct pruning){.shares = shares, .least_share = least_share}
                           : NULL);
    put_in_order(graph);
}

void graph_free(struct graph *graph)
{
    call_tree_free(&graph->tree);
    free(graph->roles);
    free(graph->depths);
    free(graph->entry_order);
}

const char *graph_unit(const struct graph *graph, struct profile_event event)
{
    if (graph->options.count_name)
        return graph->options.count_name;
    return event.unit ? profile_text(graph->view.profile, event.unit) : graph->plain_unit;
}
