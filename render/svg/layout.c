/* The stacks are put in order from left to right. A box opens at the first stack that has its frame
 * at its level, and closes at the next that has not. */
#include "render/svg/layout.h"

/* An entry, or in a flame chart one sample of it. */
struct strip {
    uint32_t node;
    struct profile_entry entry;
};

struct layout_pass {
    const struct graph *graph;
    double least_size;
    box_list *closed;
    box_list
        open; /* By level. Until a box is closed, its cost is that of all stacks to its left. */
    double x;
    struct change cost;
};

/* `id` is that of an entry, or in a flame chart of a sample. */
static struct strip strip_of(const struct graph *graph, uint32_t id)
{
    const struct profile *profile = graph->view.profile;
    const struct profile_sample *sample =
        graph->options.flame_chart ? &profile->samples.items[id] : NULL;
    id = sample ? sample->entry : id;
    struct strip strip = {.node = graph->tree.entry_nodes[id], .entry = profile->entries.items[id]};
    if (sample) {
        strip.entry.weight = sample->weight;
        strip.entry.samples = strip.entry.samples > 0;
    }
    return strip;
}

/* A flame chart shows one thread after another: interleaving the samples of threads that ran at
 * the same time would split every box. */
static int compare_by_thread(const void *a, const void *b, void *context)
{
    const struct profile *profile = context;
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    const struct profile_entry *left = &profile->entries.items[profile->samples.items[first].entry];
    const struct profile_entry *right =
        &profile->entries.items[profile->samples.items[second].entry];
    const struct profile_thread *threads = profile->threads.items;
    return COMPARE(threads[left->thread].input, threads[right->thread].input) ?: COMPARE(left->event, right->event)
               ?: COMPARE(left->thread, right->thread) ?: COMPARE(first, second);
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
    uint32_t left = tree->entry_nodes[*(const uint32_t *)a];
    uint32_t right = tree->entry_nodes[*(const uint32_t *)b];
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

static uint32_t *order_strips(const struct graph *graph, size_t count)
{
    uint32_t *order = NEW_ARRAY(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        order[i] = graph->options.flame_chart ? i : graph->entry_order[i];
    if (graph->options.flame_chart)
        qsort_r(order, count, sizeof *order, compare_by_thread, (void *)graph->view.profile);
    else if (graph->options.reverse)
        qsort_r(order, count, sizeof *order, compare_leaf_first, (void *)graph);
    return order;
}

void lay_out(const struct graph *graph, double least_size, box_list *boxes)
{
    const struct profile *profile = graph->view.profile;
    size_t count = graph->options.flame_chart ? profile->samples.count : profile->entries.count;
    AUTO_FREE uint32_t *order = order_strips(graph, count);
    double whole = 0;
    for (size_t i = 0; i < count; i++) {
        struct strip strip = strip_of(graph, order[i]);
        whole += graph_entry_size(graph, &strip.entry);
    }

    struct layout_pass pass = {.graph = graph, .least_size = least_size * whole, .closed = boxes};
    struct strip strip = count ? strip_of(graph, order[0]) : (struct strip){0};
    VECTOR_PUSH(&pass.open, (struct box){.event = strip.entry.event});
    for (size_t i = 0; i < count; i++) {
        uint32_t last_thread = strip.entry.thread;
        strip = strip_of(graph, order[i]);
        /* Threads of one name have equal root frames, but times of their own. */
        if (graph->options.flame_chart && strip.entry.thread != last_thread)
            close_from(&pass, 1);
        if (graph->options.reverse)
            enter_leaf_first(&pass, &strip);
        else
            enter_root_first(&pass, &strip);
        pass.x += graph_entry_size(graph, &strip.entry);
        if (graph->comparison)
            change_add(&pass.cost, graph->comparison, &strip.entry);
        else
            cost_add(&pass.cost.after, &strip.entry);
    }
    close_from(&pass, 0);
    VECTOR_FREE(&pass.open);
    VECTOR_EACH (box, boxes) {
        box->start /= whole;
        box->size /= whole;
    }
}
