/* Interned stacks, as a tree in which stacks share their callers. A stack is the id of its
 * innermost node; what a frame number means is up to the owner.
 *
 * Id 0 is the empty stack, and a caller's id is always lower than its callee's, so one pass up or
 * down the ids visits the tree without recursion. Zeroed is empty. */
#pragma once

#include "base/hash.h"
#include "base/vector.h"

typedef uint32_t stack_id;

#define EMPTY_STACK ((stack_id)0)

struct stack_node {
    stack_id caller;
    uint32_t frame;
};

struct stack_tree {
    VECTOR(struct stack_node) nodes; /* Id n is at n - 1. */
    /* Most nodes come right after their caller, where they are found without it. */
    struct id_index index;
    size_t indexed; /* The nodes after so many are entered by the next push. */
};

/* The stack that is `caller` with one more frame inside it. */
stack_id stack_tree_push(struct stack_tree *tree, stack_id caller, uint32_t frame);
/* Faster, for a stack that is known not to be there yet. */
static inline stack_id stack_tree_push_new(struct stack_tree *tree, stack_id caller, uint32_t frame)
{
    VECTOR_PUSH(&tree->nodes, (struct stack_node){caller, frame});
    return tree->nodes.count;
}

/* Makes room for so many more stacks. */
void stack_tree_reserve(struct stack_tree *tree, size_t added);
/* Gives back the memory that only pushing needs. A later push takes it again. */
void stack_tree_shrink(struct stack_tree *tree);
void stack_tree_free(struct stack_tree *tree);

/* The stack must not be empty. */
static inline struct stack_node stack_tree_node(const struct stack_tree *tree, stack_id stack)
{
    return tree->nodes.items[stack - 1];
}

/* One more than the largest id. */
static inline size_t stack_tree_size(const struct stack_tree *tree)
{
    return tree->nodes.count + 1;
}
