#include "base/stack_tree.h"

struct node_key {
    const struct stack_tree *tree;
    struct stack_node node;
};

static bool node_matches(const void *key, uint32_t id)
{
    const struct node_key *wanted = key;
    struct stack_node held = stack_tree_node(wanted->tree, id);
    return held.caller == wanted->node.caller && held.frame == wanted->node.frame;
}

static inline stack_id intern(struct stack_tree *tree, struct stack_node node, stack_id new_id)
{
    return id_index_intern(&tree->index, hash_u64((uint64_t)node.caller << 32 | node.frame),
                           node_matches, &(struct node_key){.tree = tree, .node = node}, new_id);
}

static __attribute__((noinline)) void complete_index(struct stack_tree *tree)
{
    for (stack_id id = tree->indexed + 1; id < stack_tree_size(tree); id++)
        if (stack_tree_node(tree, id).caller + 1 != id)
            intern(tree, stack_tree_node(tree, id), id);
}

stack_id stack_tree_push(struct stack_tree *tree, stack_id caller, uint32_t frame)
{
    if (UNLIKELY(tree->indexed < tree->nodes.count))
        complete_index(tree);
    struct node_key key = {.tree = tree, .node = {.caller = caller, .frame = frame}};
    stack_id next = stack_tree_size(tree), id = caller + 1;
    if (id != next && !node_matches(&key, id))
        id = intern(tree, key.node, next);
    if (id == next)
        stack_tree_push_new(tree, caller, frame);
    tree->indexed = tree->nodes.count;
    return id;
}

void stack_tree_reserve(struct stack_tree *tree, size_t added)
{
    VECTOR_RESERVE(&tree->nodes, tree->nodes.count + added);
}

void stack_tree_shrink(struct stack_tree *tree)
{
    id_index_free(&tree->index);
    tree->indexed = 0;
}

void stack_tree_free(struct stack_tree *tree)
{
    VECTOR_FREE(&tree->nodes);
    stack_tree_shrink(tree);
}

struct stack_links *stack_tree_link(const struct stack_tree *tree)
{
    struct stack_links *links = NEW_ARRAY(struct stack_links, stack_tree_size(tree));
    for (stack_id stack = stack_tree_size(tree) - 1; stack; stack--) {
        struct stack_links *caller = &links[stack_tree_node(tree, stack).caller];
        links[stack].next_sibling = caller->first_callee;
        caller->first_callee = stack;
    }
    return links;
}

struct stack_copier stack_copier_create(const struct stack_tree *source)
{
    return (struct stack_copier){
        .source = source,
        .copies = NEW_ARRAY(struct stack_copy, stack_tree_size(source)),
    };
}

void stack_copier_free(struct stack_copier *copier)
{
    free(copier->copies);
    VECTOR_FREE(&copier->uncopied);
}
