#include "render/call_tree.h"

#include "base/parallel.h"

_Static_assert(CAUSE_COUNT <= 32 && METHOD_COUNT <= 16, "the sets fit their fields");

enum {
    NODES_PER_TASK = 1 << 12
};

struct call_tree_source {
    const struct profile *profile;
    struct name_tree merged; /* In place of its size, a node that was kept has its id. */
    VECTOR(uint32_t) kept, namesakes;
    struct call_node *nodes;
};

static uint32_t id_of(const struct call_tree_source *source, uint32_t node)
{
    return source->merged.nodes[node].size;
}

static void number_nodes(struct call_tree_source *source, size_t first, size_t end)
{
    struct name_node *nodes = source->merged.nodes;
    for (size_t node = first; node < end; node++) {
        if (nodes[node].state == NODE_KEPT) {
            nodes[node].size = source->kept.count;
            VECTOR_PUSH(&source->kept, node);
        } else if (nodes[node].state == NODE_MERGED) {
            VECTOR_PUSH(&source->namesakes, node);
        }
    }
}

static const struct location *location_of(const struct profile *profile, struct named_frame frame)
{
    static const struct location label = {.object = NO_ID, .kind = FRAME_LABEL},
                                 unknown = {.object = NO_ID, .kind = FRAME_UNKNOWN};
    if (frame.location != NO_ID)
        return &profile->locations.items[frame.location];
    return frame.root == ROOT_FRAME_COUNT ? &unknown : &label;
}

static void add_frame(struct call_node *node, const struct location *location)
{
    node->causes |= 1U << location->cause & ~(1U << CAUSE_NONE);
    node->methods |= 1U << location->method & ~(1U << METHOD_NONE);
    node->inlined &= location->inlined;
}

static void make_callees(void *context, size_t first, size_t end)
{
    const struct call_tree_source *source = context;
    const struct name_node *merged = source->merged.nodes;
    for (size_t caller = first; caller < end; caller++) {
        for (uint32_t at = merged[source->kept.items[caller]].first_callee; at;
             at = merged[at].next_sibling) {
            struct named_frame frame = name_tree_frame(&source->merged, at);
            const struct location *location = location_of(source->profile, frame);
            struct call_node *node = &source->nodes[id_of(source, at)];
            *node = (struct call_node){.parent = caller,
                                       .first_child = id_of(source, merged[at].first_callee),
                                       .next_sibling = id_of(source, merged[at].next_sibling),
                                       .name = frame.name,
                                       .location = frame.location,
                                       .kind = location->kind,
                                       .inlined = true};
            add_frame(node, location);
        }
    }
}

static void add_namesakes(const struct call_tree_source *source)
{
    VECTOR_EACH (node, &source->namesakes) {
        struct named_frame frame = name_tree_frame(&source->merged, *node);
        add_frame(&source->nodes[id_of(source, source->merged.nodes[*node].next_sibling)],
                  location_of(source->profile, frame));
    }
}

static void add_costs(struct call_tree *tree, const struct call_tree_source *source)
{
    const struct profile *profile = source->profile;
    struct call_node *nodes = tree->nodes.items;
    for (size_t id = 0; id < profile->entries.count; id++) {
        const struct profile_entry *entry = &profile->entries.items[id];
        tree->entry_nodes[id] = id_of(source, tree->entry_nodes[id]);
        struct call_node *node = &nodes[tree->entry_nodes[id]];
        node->total = add_saturating(node->total, entry->weight);
        node->ends_stack = true;
    }
    for (uint32_t id = tree->nodes.count - 1; id != CALL_TREE_ROOT; id--) {
        struct call_node *parent = &nodes[nodes[id].parent];
        parent->total = add_saturating(parent->total, nodes[id].total);
    }
}

void call_tree_build(struct call_tree *tree, const struct view *view, enum name_escaping escaping,
                     const struct pruning *pruning)
{
    *tree = (struct call_tree){0};
    struct call_tree_source source = {.profile = view->profile};
    name_tree_build(&source.merged, view, escaping, pruning, &tree->names);
    number_nodes(&source, 0, 1);
    number_nodes(&source, source.merged.first_added, source.merged.count);
    number_nodes(&source, 1, source.merged.first_added);
    VECTOR_RESERVE(&tree->nodes, source.kept.count);
    tree->nodes.count = source.kept.count;
    source.nodes = tree->nodes.items;
    source.nodes[CALL_TREE_ROOT] =
        (struct call_node){.first_child = id_of(&source, source.merged.nodes[0].first_callee),
                           .location = NO_ID,
                           .kind = FRAME_LABEL};
    parallel_for_ranges(view->threads, source.kept.count, NODES_PER_TASK, make_callees, &source);
    add_namesakes(&source);
    tree->entry_nodes = TAKE(source.merged.entry_nodes);
    add_costs(tree, &source);
    name_tree_free(&source.merged);
    VECTOR_FREE(&source.kept);
    VECTOR_FREE(&source.namesakes);
}

void call_tree_free(struct call_tree *tree)
{
    VECTOR_FREE(&tree->nodes);
    string_pool_free(&tree->names);
    free(tree->entry_nodes);
    *tree = (struct call_tree){0};
}
