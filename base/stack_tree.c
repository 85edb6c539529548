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

stack_id stack_tree_push(struct stack_tree *tree, stack_id caller, uint32_t frame)
{
    struct node_key key = {tree, {caller, frame}};
    stack_id next = stack_tree_size(tree), id = caller + 1;
    if (id != next && !node_matches(&key, id))
        id = id_index_intern(&tree->index, hash_u64((uint64_t)caller << 32 | frame), node_matches,
                             &key, next);
    if (id == next)
        VECTOR_PUSH(&tree->nodes, key.node);
    return id;
}

void stack_tree_free(struct stack_tree *tree)
{
    VECTOR_FREE(&tree->nodes);
    id_index_free(&tree->index);
}
