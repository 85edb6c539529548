/* The stacks are put in order from left to right. A box opens at the first stack that has its frame
 * at its level, and closes at the next that has not. */
#include "render/svg/layout.h"

/* An entry, or in a flame chart one sample of it. */
struct strip {
    uint32_t node, position, input;
    struct profile_entry entry;
};

typedef VECTOR(struct strip) strip_list;

struct layout_pass {
    const struct graph *graph;
    double least_size;
    box_list *closed;
    box_list
        open; /* By level. Until a box is closed, its cost is that of all stacks to its left. */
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
        struct strip strip = {
            .node = graph->tree.entry_nodes[id],
            .position = i,
            .input = profile->threads.items[profile->entries.items[id].thread].input,
            .entry = profile->entries.items[id],
        };
        if (in_time_order) {
            strip.entry.weight = profile->samples.items[i].weight;
            strip.entry.samples = strip.entry.samples > 0;
        }
        VECTOR_PUSH(strips, strip);
    }
}

/* A flame chart shows one thread after another: interleaving the samples of threads that ran at
 * the same time would split every box. */
static int compare_by_thread(const void *a, const void *b)
{
    const struct strip *left = a, *right = b;
    return COMPARE(left->input, right->input) ?: COMPARE(left->entry.event, right->entry.event)
               ?: COMPARE(left->entry.thread, right->entry.thread)
                      ?: COMPARE(left->position, right->position);
}

/* Events cannot be summed, so the frame that names the event stays at the root even when stacks
 * are merged from the leaf. */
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
    return (struct cost){.weight = now.weight - then.weight, .samples = now.samples - then.samples};
}

static void close_from(struct layout_pass *pass, size_t level)
{
    while (pass->open.count > level) {
        struct box *box = &pass->open.items[--pass->open.count];
        box->size = pass->x - box->start;
        if (box->size <= 0 || (box->level && box->size < pass->least_size))
            continue;
        box->cost = (struct change){
            .before = cost_since(pass->cost.before, box->cost.before),
            .after = cost_since(pass->cost.after, box->cost.after),
        };
        VECTOR_PUSH(pass->closed, *box);
    }
}

static struct box open_box(const struct layout_pass *pass, const struct strip *strip, uint32_t node,
                           uint32_t level)
{
    return (struct box){
        .node = node,
        .level = level,
        .event = strip->entry.event,
        .start = pass->x,
        .cost = pass->cost,
    };
}

static void enter_root_first(struct layout_pass *pass, const struct strip *strip)
{
    const struct call_node *nodes = pass->graph->tree.nodes.items;
    uint32_t depth = pass->graph->depths[strip->node], shared = depth;
    for (uint32_t node = strip->node;
         shared >= pass->open.count || pass->open.items[shared].node != node; shared--)
        node = nodes[node].parent;
    close_from(pass, shared + 1);
    VECTOR_RESERVE(&pass->open, depth + 1);
    pass->open.count = depth + 1;
    for (uint32_t node = strip->node; depth > shared; node = nodes[node].parent, depth--)
        pass->open.items[depth] = open_box(pass, strip, node, depth);
}

static void enter_by_name(struct layout_pass *pass, const struct strip *strip, uint32_t node,
                          uint32_t level)
{
    const struct call_node *nodes = pass->graph->tree.nodes.items;
    if (level < pass->open.count && nodes[pass->open.items[level].node].name == nodes[node].name)
        return;
    close_from(pass, level);
    VECTOR_PUSH(&pass->open, open_box(pass, strip, node, level));
}

static void enter_leaf_first(struct layout_pass *pass, const struct strip *strip)
{
    const struct graph *graph = pass->graph;
    uint32_t pinned = pinned_levels(graph), level = 1;
    if (pinned)
        enter_by_name(pass, strip, outermost_frame(graph, strip->node), level++);
    for (uint32_t node = strip->node; graph->depths[node] > pinned;
         node = graph->tree.nodes.items[node].parent)
        enter_by_name(pass, strip, node, level++);
    close_from(pass, level);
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

    struct layout_pass pass = {.graph = graph, .least_size = least_size * whole, .closed = boxes};
    VECTOR_PUSH(&pass.open, (struct box){.event = strips.count ? strips.items->entry.event : 0});
    VECTOR_EACH (strip, &strips) {
        /* Threads of one name have equal root frames, but times of their own. */
        if (graph->options.flame_chart && strip > strips.items &&
            strip->entry.thread != strip[-1].entry.thread)
            close_from(&pass, 1);
        if (graph->options.reverse)
            enter_leaf_first(&pass, strip);
        else
            enter_root_first(&pass, strip);
        pass.x += size_of(graph, &strip->entry);
        if (graph->comparison)
            change_add(&pass.cost, graph->comparison, &strip->entry);
        else
            cost_add(&pass.cost.after, &strip->entry);
    }
    close_from(&pass, 0);
    VECTOR_FREE(&pass.open);
    VECTOR_EACH (box, boxes) {
        box->start /= whole;
        box->size /= whole;
    }
}
