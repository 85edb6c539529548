#include "render/call_tree.h"

#include "render/order.h"

_Static_assert(CAUSE_COUNT <= 32 && METHOD_COUNT <= 16, "the sets fit their fields");

struct builder {
    struct call_tree *tree;
    const struct view *view;
    struct speller speller;
    /* Most nodes have one child, which first_child finds. Only the others are indexed. */
    struct id_index later_children;
    uint32_t *stack_nodes; /* By stack: its node under the root frames that last had it. */
    VECTOR(stack_id) new_stacks;
};

static void builder_free(struct builder *builder)
{
    speller_free(&builder->speller);
    id_index_free(&builder->later_children);
    free(builder->stack_nodes);
    VECTOR_FREE(&builder->new_stacks);
}

struct child_key {
    const struct call_node *nodes;
    uint32_t parent;
    string_id name;
};

static bool child_matches(const void *key, uint32_t id)
{
    const struct child_key *wanted = key;
    return wanted->nodes[id].parent == wanted->parent && wanted->nodes[id].name == wanted->name;
}

/* The id of the child, or the next free id, which is then linked in. */
static uint32_t find_child(struct builder *builder, uint32_t parent, string_id name)
{
    uint32_t new_id = builder->tree->nodes.count;
    struct call_node *nodes = builder->tree->nodes.items;
    uint32_t first = nodes[parent].first_child;
    if (!first)
        return nodes[parent].first_child = new_id;
    if (nodes[first].name == name)
        return first;
    return id_index_intern(&builder->later_children, hash_u64((uint64_t)parent << 32 | name),
                           child_matches, &(struct child_key){nodes, parent, name}, new_id);
}

static uint32_t merge_frame(struct builder *builder, uint32_t parent, string_id name,
                            const struct location *location)
{
    struct call_tree *tree = builder->tree;
    uint32_t id = find_child(builder, parent, name);
    if (id == tree->nodes.count) {
        VECTOR_PUSH(&tree->nodes, (struct call_node){.parent = parent,
                                                     .name = name,
                                                     .object = location->object,
                                                     .kind = location->kind,
                                                     .root = ROOT_FRAME_COUNT,
                                                     .inlined = true});
        struct call_node *first = &tree->nodes.items[tree->nodes.items[parent].first_child];
        if (first != &tree->nodes.items[id]) {
            tree->nodes.items[id].next_sibling = first->next_sibling;
            first->next_sibling = id;
        }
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
        string_id name = spell_root(&builder->speller, entry, root);
        if (!name)
            continue;
        node = merge_frame(builder, node, name, &label);
        builder->tree->nodes.items[node].root = root;
    }
    return node;
}

/* Sets each entry's node to that of its innermost root frame. */
static void add_roots(struct builder *builder)
{
    const struct profile *profile = builder->view->profile;
    CLEANUP(map_free) struct map roots = {0};
    for (size_t id = 0; id < profile->entries.count; id++) {
        const struct profile_entry *entry = &profile->entries.items[id];
        union map_value *root = map_insert(&roots, (uint64_t)entry->event << 32 | entry->thread);
        if (!root->number)
            root->number = add_root_frames(builder, entry) + 1;
        builder->tree->entry_nodes[id] = root->number - 1;
    }
}

/* Nodes from `first_own` on were made under this root, so what stack_nodes says of them holds. */
static uint32_t add_stack(struct builder *builder, uint32_t root, uint32_t first_own,
                          stack_id stack)
{
    const struct profile *profile = builder->view->profile;
    for (; stack && builder->stack_nodes[stack] < first_own;
         stack = stack_tree_node(&profile->stacks, stack).caller)
        VECTOR_PUSH(&builder->new_stacks, stack);
    uint32_t node = stack ? builder->stack_nodes[stack] : root;
    while (builder->new_stacks.count) {
        stack = builder->new_stacks.items[--builder->new_stacks.count];
        uint32_t frame = stack_tree_node(&profile->stacks, stack).frame;
        const struct location *location = &profile->locations.items[frame];
        node = merge_frame(builder, node, spell_location(&builder->speller, frame), location);
        builder->stack_nodes[stack] = node;
    }
    if (node != CALL_TREE_ROOT)
        return node;
    return merge_frame(builder, node, string_pool_add_text(&builder->tree->names, NAME_UNKNOWN),
                       &(struct location){.object = NO_ID, .kind = FRAME_UNKNOWN});
}

static void add_entries(struct builder *builder)
{
    struct call_tree *tree = builder->tree;
    const struct profile *profile = builder->view->profile;
    AUTO_FREE uint32_t *order =
        order_by_key(tree->entry_nodes, profile->entries.count, tree->nodes.count);
    uint32_t root = NO_ID, first_own = 0;
    for (size_t i = 0; i < profile->entries.count; i++) {
        const struct profile_entry *entry = &profile->entries.items[order[i]];
        uint32_t *entry_node = &tree->entry_nodes[order[i]];
        if (*entry_node != root) {
            root = *entry_node;
            first_own = tree->nodes.count;
        }
        *entry_node = add_stack(builder, root, first_own, entry->stack);
        struct call_node *node = &tree->nodes.items[*entry_node];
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
            VECTOR_PUSH(&children, (struct named_child){call_tree_name(tree, child).text, child});
        VECTOR_SORT(&children, compare_children);
        uint32_t *link = &node->first_child;
        VECTOR_EACH (child, &children) {
            *link = child->id;
            link = &nodes[child->id].next_sibling;
        }
        *link = 0;
    }
}

void call_tree_build(struct call_tree *tree, const struct view *view, enum name_spelling spelling)
{
    const struct profile *profile = view->profile;
    *tree = (struct call_tree){.entry_nodes = NEW_ARRAY(uint32_t, profile->entries.count)};
    /* What is not used costs nothing, and growing does. */
    VECTOR_RESERVE(&tree->nodes, stack_tree_size(&profile->stacks));
    VECTOR_PUSH(&tree->nodes,
                (struct call_node){.object = NO_ID, .kind = FRAME_LABEL, .root = ROOT_FRAME_COUNT});
    CLEANUP(builder_free)
    struct builder builder = {
        .tree = tree,
        .view = view,
        .speller = speller_start(view, spelling, &tree->names),
        .stack_nodes = NEW_ARRAY(uint32_t, stack_tree_size(&profile->stacks)),
    };
    add_roots(&builder);
    add_entries(&builder);
    sum_and_sort(tree);
}

void call_tree_free(struct call_tree *tree)
{
    VECTOR_FREE(&tree->nodes);
    string_pool_free(&tree->names);
    free(tree->entry_nodes);
    *tree = (struct call_tree){0};
}
