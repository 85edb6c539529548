/* The stacks are put in order from left to right. A box opens at the first stack that has its frame
 * at its level, and closes at the next that has not. */
#include "render/svg/layout.h"

/* An entry, or in a flame chart one sample of it. */
struct strip {
    uint32_t node, position;
    struct profile_entry entry;
};

typedef VECTOR(struct strip) strip_list;

struct sweep {
    const struct graph *graph;
    double least_size;
    box_list *closed;
    box_list open; /* By level. Each holds the cost that lay to its left. */
    double x;
    struct change cost;
};

static void list_strips(const struct graph *graph, strip_list *strips)
{
    const struct profile *profile = graph->view.profile;
    bool in_time_order = graph->options.flame_chart;
    size_t count = in_time_order ? profile->samples.count : profile->entries.count;
    VECTOR_RESERVE(strips, count);
    for (size_t i = 0; i < count; i++) {
        uint32_t id = in_time_order ? profile->samples.items[i].entry : graph->entry_order[i];
        struct strip strip = {graph->tree.entry_nodes[id], i, profile->entries.items[id]};
        if (in_time_order) {
            strip.entry.weight = profile->samples.items[i].weight;
            strip.entry.samples = strip.entry.samples > 0;
        }
        VECTOR_PUSH(strips, strip);
    }
}

/* Threads that ran at the same time would cut each other's boxes to shreds. */
static int compare_by_thread(const void *a, const void *b)
{
    const struct strip *left = a, *right = b;
    return COMPARE(left->entry.event, right->entry.event)
               ?: COMPARE(left->entry.thread, right->entry.thread)
                      ?: COMPARE(left->position, right->position);
}

/* Events cannot be summed, so leaf first their frames stay at the root. */
static uint32_t pinned_levels(const struct graph *graph)
{
    return graph->has_several_events;
}

static uint32_t outermost_frame(const struct graph *graph, uint32_t node)
{
    while (graph->depths[node] > 1)
        node = graph->tree.nodes.items[node].parent;
    return node;
}

static int compare_names(const struct call_tree *tree, uint32_t a, uint32_t b)
{
    if (tree->nodes.items[a].name == tree->nodes.items[b].name)
        return 0;
    return strcmp(call_tree_name(tree, a).text, call_tree_name(tree, b).text);
}

static int compare_leaf_first(const void *a, const void *b, void *context)
{
    const struct graph *graph = context;
    const struct call_tree *tree = &graph->tree;
    uint32_t left = ((const struct strip *)a)->node, right = ((const struct strip *)b)->node;
    uint32_t pinned = pinned_levels(graph);
    int order = 0;
    if (pinned)
        order = compare_names(tree, outermost_frame(graph, left), outermost_frame(graph, right));
    while (!order && left != right) {
        if (graph->depths[left] <= pinned || graph->depths[right] <= pinned)
            return COMPARE(graph->depths[right], graph->depths[left]);
        order = compare_names(tree, left, right);
        left = tree->nodes.items[left].parent;
        right = tree->nodes.items[right].parent;
    }
    return order;
}

/* Events get equal shares, since their units differ. So do the sides of a comparison, if it is
 * normalized. */
static double size_of(const struct graph *graph, const struct profile_entry *entry)
{
    double weight = (double)entry->weight;
    if (graph->has_several_events && entry->weight)
        return weight / (double)graph->view.event_totals[entry->event].kept.weight;
    if (graph->comparison && comparison_is_before(graph->comparison, entry))
        return weight * graph->comparison->scale;
    return weight;
}

static struct cost cost_since(struct cost now, struct cost then)
{
    return (struct cost){now.weight - then.weight, now.samples - then.samples};
}

static void close_from(struct sweep *sweep, size_t level)
{
    while (sweep->open.count > level) {
        struct box *box = &sweep->open.items[--sweep->open.count];
        box->size = sweep->x - box->start;
        if (box->size <= 0 || (box->level && box->size < sweep->least_size))
            continue;
        box->cost = (struct change){cost_since(sweep->cost.before, box->cost.before),
                                    cost_since(sweep->cost.after, box->cost.after)};
        VECTOR_PUSH(sweep->closed, *box);
    }
}

static struct box open_box(const struct sweep *sweep, const struct strip *strip, uint32_t node,
                           uint32_t level)
{
    return (struct box){node, level, strip->entry.event, sweep->x, .cost = sweep->cost};
}

static void enter_root_first(struct sweep *sweep, const struct strip *strip)
{
    const struct call_node *nodes = sweep->graph->tree.nodes.items;
    uint32_t depth = sweep->graph->depths[strip->node], shared = depth;
    for (uint32_t node = strip->node;
         shared >= sweep->open.count || sweep->open.items[shared].node != node; shared--)
        node = nodes[node].parent;
    close_from(sweep, shared + 1);
    VECTOR_RESERVE(&sweep->open, depth + 1);
    sweep->open.count = depth + 1;
    for (uint32_t node = strip->node; depth > shared; node = nodes[node].parent, depth--)
        sweep->open.items[depth] = open_box(sweep, strip, node, depth);
}

static void enter_by_name(struct sweep *sweep, const struct strip *strip, uint32_t node,
                          uint32_t level)
{
    const struct call_node *nodes = sweep->graph->tree.nodes.items;
    if (level < sweep->open.count && nodes[sweep->open.items[level].node].name == nodes[node].name)
        return;
    close_from(sweep, level);
    VECTOR_PUSH(&sweep->open, open_box(sweep, strip, node, level));
}

static void enter_leaf_first(struct sweep *sweep, const struct strip *strip)
{
    const struct graph *graph = sweep->graph;
    uint32_t pinned = pinned_levels(graph), level = 1;
    if (pinned)
        enter_by_name(sweep, strip, outermost_frame(graph, strip->node), level++);
    for (uint32_t node = strip->node; graph->depths[node] > pinned;
         node = graph->tree.nodes.items[node].parent)
        enter_by_name(sweep, strip, node, level++);
    close_from(sweep, level);
}

void lay_out(const struct graph *graph, double least_size, box_list *boxes)
{
    AUTO_VECTOR strip_list strips = {0};
    list_strips(graph, &strips);
    if (graph->options.flame_chart)
        VECTOR_SORT(&strips, compare_by_thread);
    else if (graph->options.reverse)
        qsort_r(strips.items, strips.count, sizeof *strips.items, compare_leaf_first,
                (void *)graph);
    double whole = 0;
    VECTOR_EACH (strip, &strips)
        whole += size_of(graph, &strip->entry);

    struct sweep sweep = {.graph = graph, .least_size = least_size * whole, .closed = boxes};
    VECTOR_PUSH(&sweep.open, (struct box){.event = strips.count ? strips.items->entry.event : 0});
    VECTOR_EACH (strip, &strips) {
        if (graph->options.reverse)
            enter_leaf_first(&sweep, strip);
        else
            enter_root_first(&sweep, strip);
        sweep.x += size_of(graph, &strip->entry);
        if (graph->comparison)
            change_add(&sweep.cost, graph->comparison, &strip->entry);
        else
            cost_add(&sweep.cost.after, &strip->entry);
    }
    close_from(&sweep, 0);
    VECTOR_FREE(&sweep.open);
    VECTOR_EACH (box, boxes) {
        box->start /= whole;
        box->size /= whole;
    }
}
