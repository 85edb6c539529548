#include "render/call_tree.h"

#include "render/order.h"

_Static_assert(CAUSE_COUNT <= 32 && METHOD_COUNT <= 16, "the sets fit their fields");

struct builder {
    struct call_tree *tree;
    const struct view *view;
    struct name_cache cache;
    struct stack_tree shape; /* Its frames are names, and its ids are those of the call tree. */
};

static void builder_free(struct builder *builder)
{
    name_cache_free(&builder->cache);
    stack_tree_free(&builder->shape);
}

static uint32_t merge_frame(struct builder *builder, uint32_t parent, string_id name,
                            const struct location *location)
{
    struct call_tree *tree = builder->tree;
    uint32_t id = stack_tree_push(&builder->shape, parent, name);
    if (id == tree->nodes.count) {
        VECTOR_PUSH(&tree->nodes,
                    (struct call_node){.parent = parent,
                                       .next_sibling = tree->nodes.items[parent].first_child,
                                       .name = name,
                                       .object = location->object,
                                       .kind = location->kind,
                                       .root = ROOT_FRAME_COUNT,
                                       .inlined = true});
        tree->nodes.items[parent].first_child = id;
    }
    struct call_node *node = &tree->nodes.items[id];
    if (node->object != location->object)
        node->object = NO_ID;
    node->causes |= 1U << location->cause & ~(1U << CAUSE_NONE);
    node->methods |= 1U << location->method & ~(1U << METHOD_NONE);
    node->inlined &= location->inlined;
    return id;
}

static uint32_t add_root_frames(struct builder *builder, const struct profile_entry *entry)
{
    static const struct location label = {.object = NO_ID, .kind = FRAME_LABEL};
    uint32_t node = CALL_TREE_ROOT;
    for (enum root_frame root = 0; root < ROOT_FRAME_COUNT; root++) {
        string_id name = cached_root_name(&builder->cache, entry, root);
        if (!name)
            continue;
        node = merge_frame(builder, node, name, &label);
        builder->tree->nodes.items[node].root = root;
    }
    return node;
}

static void add_roots(struct builder *builder)
{
    const struct profile *profile = builder->view->profile;
    CLEANUP(map_free) struct map roots = {0};
    for (size_t id = 0; id < profile->entries.count; id++) {
        const struct profile_entry *entry = &profile->entries.items[id];
        union map_value *root = map_insert(&roots, (uint64_t)entry->event << 32 | entry->thread);
        if (!root->number)
            root->number = add_root_frames(builder, entry) + 1;
        builder->tree->entry_roots[id] = root->number - 1;
    }
}

static stack_id merge_location(void *context, stack_id parent, uint32_t frame)
{
    struct builder *builder = context;
    return merge_frame(builder, parent, cached_frame_name(&builder->cache, frame),
                       &builder->view->profile->locations.items[frame]);
}

static void add_entries(struct builder *builder)
{
    struct call_tree *tree = builder->tree;
    const struct profile *profile = builder->view->profile;
    CLEANUP(stack_copier_free) struct stack_copier copier = stack_copier_create(&profile->stacks);
    AUTO_FREE uint32_t *order =
        order_by_key(tree->entry_roots, profile->entries.count, tree->nodes.count);
    for (size_t i = 0; i < profile->entries.count; i++) {
        const struct profile_entry *entry = &profile->entries.items[order[i]];
        uint32_t end =
            stack_copy(&copier, tree->entry_roots[order[i]], entry->stack, merge_location, builder);
        if (end == CALL_TREE_ROOT)
            end = merge_frame(builder, end, string_pool_add_text(&tree->names, NAME_UNKNOWN),
                              &(struct location){.object = NO_ID, .kind = FRAME_UNKNOWN});
        tree->entry_nodes[order[i]] = end;
        struct call_node *node = &tree->nodes.items[end];
        node->total = node->self = add_saturating(node->self, entry->weight);
        node->samples = add_saturating(node->samples, entry->samples);
        node->ends_stack = true;
    }
}

struct named_child {
    const char *name;
    uint32_t id;
};

static int compare_children(const void *a, const void *b)
{
    return strcmp(((const struct named_child *)a)->name, ((const struct named_child *)b)->name);
}

static void sum_and_sort(struct call_tree *tree)
{
    AUTO_VECTOR VECTOR(struct named_child) children = {0};
    struct call_node *nodes = tree->nodes.items;
    for (uint32_t id = tree->nodes.count; id-- > 0;) {
        struct call_node *node = &nodes[id], *parent = &nodes[node->parent];
        if (id != CALL_TREE_ROOT) {
            parent->total = add_saturating(parent->total, node->total);
            parent->samples = add_saturating(parent->samples, node->samples);
        }
        if (!node->first_child || !nodes[node->first_child].next_sibling)
            continue;
        children.count = 0;
        CALL_TREE_EACH_CHILD (child, tree, id)
            VECTOR_PUSH(&children, (struct named_child){.name = call_tree_name(tree, child).text,
                                                        .id = child});
        VECTOR_SORT(&children, compare_children);
        uint32_t *link = &node->first_child;
        VECTOR_EACH (child, &children) {
            *link = child->id;
            link = &nodes[child->id].next_sibling;
        }
        *link = 0;
    }
}

void call_tree_build(struct call_tree *tree, const struct view *view, enum name_escaping escaping)
{
    const struct profile *profile = view->profile;
    *tree = (struct call_tree){
        .entry_roots = NEW_ARRAY(uint32_t, profile->entries.count),
        .entry_nodes = NEW_ARRAY(uint32_t, profile->entries.count),
    };
    /* Reserved pages that stay untouched cost nothing, while growing an array copies it. */
    VECTOR_RESERVE(&tree->nodes, stack_tree_size(&profile->stacks));
    VECTOR_PUSH(&tree->nodes,
                (struct call_node){.object = NO_ID, .kind = FRAME_LABEL, .root = ROOT_FRAME_COUNT});
    CLEANUP(builder_free)
    struct builder builder = {
        .tree = tree,
        .view = view,
        .cache = name_cache_create(view, escaping, &tree->names),
    };
    stack_tree_reserve(&builder.shape, stack_tree_size(&profile->stacks));
    add_roots(&builder);
    add_entries(&builder);
    sum_and_sort(tree);
}

void call_tree_free(struct call_tree *tree)
{
    VECTOR_FREE(&tree->nodes);
    string_pool_free(&tree->names);
    free(tree->entry_roots);
    free(tree->entry_nodes);
    *tree = (struct call_tree){0};
}
