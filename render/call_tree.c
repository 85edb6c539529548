#include "render/call_tree.h"

#include "base/parallel.h"
#include "render/name_tree.h"

_Static_assert(CAUSE_COUNT <= 32 && METHOD_COUNT <= 16, "the sets fit their fields");

enum {
    NODES_PER_TASK = 1 << 14
};

struct call_tree_source {
    struct name_tree merged;
    uint32_t *ids; /* By node of `merged` that is in that tree, its id in the call tree. */
    struct call_node *nodes;
};

static void add_frame(struct call_node *node, struct named_frame frame)
{
    const struct location *location = frame.location;
    if (node->object != location->object)
        node->object = NO_ID;
    node->causes |= 1U << location->cause & ~(1U << CAUSE_NONE);
    node->methods |= 1U << location->method & ~(1U << METHOD_NONE);
    node->inlined &= location->inlined;
    if (frame.root != ROOT_FRAME_COUNT)
        node->root = frame.root;
}

/* Makes the callees of one range of nodes. */
static void make_nodes(void *context, size_t task)
{
    const struct call_tree_source *source = context;
    const struct name_node *merged = source->merged.nodes;
    const uint32_t *ids = source->ids;
    size_t end = min_u64((task + 1) * NODES_PER_TASK, source->merged.count);
    for (size_t caller = task * NODES_PER_TASK; caller < end; caller++) {
        for (uint32_t at = merged[caller].first_callee; at; at = merged[at].next_sibling) {
            struct named_frame frame = name_tree_frame(&source->merged, at);
            struct call_node *node = &source->nodes[ids[at]];
            *node = (struct call_node){.parent = ids[caller],
                                       .first_child = ids[merged[at].first_callee],
                                       .next_sibling = ids[merged[at].next_sibling],
                                       .name = frame.name,
                                       .object = frame.location->object,
                                       .kind = frame.location->kind,
                                       .root = ROOT_FRAME_COUNT,
                                       .inlined = true};
            add_frame(node, frame);
        }
    }
}

static void add_merged_frames(const struct call_tree_source *source)
{
    for (uint32_t at = 1; at < source->merged.count; at++) {
        struct name_node node = source->merged.nodes[at];
        if (!node.size && node.next_sibling)
            add_frame(&source->nodes[source->ids[node.next_sibling]],
                      name_tree_frame(&source->merged, at));
    }
}

static void add_costs(struct call_tree *tree, const struct profile *profile, const uint32_t *ids)
{
    struct call_node *nodes = tree->nodes.items;
    for (size_t id = 0; id < profile->entries.count; id++) {
        const struct profile_entry *entry = &profile->entries.items[id];
        tree->entry_roots[id] = ids[tree->entry_roots[id]];
        tree->entry_nodes[id] = ids[tree->entry_nodes[id]];
        struct call_node *node = &nodes[tree->entry_nodes[id]];
        node->total = node->self = add_saturating(node->self, entry->weight);
        node->samples = add_saturating(node->samples, entry->samples);
        node->ends_stack = true;
    }
    for (uint32_t id = tree->nodes.count - 1; id != CALL_TREE_ROOT; id--) {
        struct call_node *parent = &nodes[nodes[id].parent];
        parent->total = add_saturating(parent->total, nodes[id].total);
        parent->samples = add_saturating(parent->samples, nodes[id].samples);
    }
}

void call_tree_build(struct call_tree *tree, const struct view *view, enum name_escaping escaping)
{
    *tree = (struct call_tree){0};
    struct call_tree_source source;
    name_tree_build(&source.merged, view, escaping, &tree->names);
    AUTO_FREE uint32_t *ids = source.ids = NEW_ARRAY(uint32_t, source.merged.count);
    size_t count = 0;
    for (size_t at = 0; at < source.merged.count; at++) {
        ids[at] = count;
        count += source.merged.nodes[at].size != 0;
    }
    VECTOR_RESERVE(&tree->nodes, count);
    tree->nodes.count = count;
    source.nodes = tree->nodes.items;
    source.nodes[CALL_TREE_ROOT] =
        (struct call_node){.first_child = ids[source.merged.nodes[0].first_callee],
                           .object = NO_ID,
                           .kind = FRAME_LABEL,
                           .root = ROOT_FRAME_COUNT};
    parallel_for(view->threads, (source.merged.count + NODES_PER_TASK - 1) / NODES_PER_TASK,
                 make_nodes, &source);
    add_merged_frames(&source);
    tree->entry_roots = TAKE(source.merged.entry_roots);
    tree->entry_nodes = TAKE(source.merged.entry_nodes);
    name_tree_free(&source.merged);
    add_costs(tree, view->profile, ids);
}

void call_tree_free(struct call_tree *tree)
{
    VECTOR_FREE(&tree->nodes);
    string_pool_free(&tree->names);
    free(tree->entry_roots);
    free(tree->entry_nodes);
    *tree = (struct call_tree){0};
}
