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
    /* Most nodes have the id after their caller's. Only the others are in the index. */
    struct id_index index;
    size_t indexed; /* How many nodes the index covers. stack_tree_push() adds the rest. */
};

/* The stack that is `caller` with one more frame inside it. */
stack_id stack_tree_push(struct stack_tree *tree, stack_id caller, uint32_t frame);
/* Adds a node without looking for an equal one. That is faster, and right if the stack is known to
 * be new or if the owner merges equal siblings itself. */
static inline stack_id stack_tree_push_new(struct stack_tree *tree, stack_id caller, uint32_t frame)
{
    VECTOR_PUSH(&tree->nodes, (struct stack_node){.caller = caller, .frame = frame});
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

/* The tree's edges from caller to callee. EMPTY_STACK ends each list. */
struct stack_links {
    stack_id first_callee, next_sibling;
};

/* By stack, for the caller to free. Siblings are in the order of their ids. */
struct stack_links *stack_tree_link(const struct stack_tree *tree);

/* Copies stacks from one tree into another, each beneath a root of the caller's choice. A frame
 * that several stacks share is copied once, as long as the stacks of one root come together. */
struct stack_copier {
    const struct stack_tree *source;
    /* By source stack: its latest copy, or EMPTY_STACK, and the root that the copy is beneath. */
    struct stack_copy {
        stack_id root, copy;
    } * copies;
    VECTOR(stack_id) uncopied; /* Scratch space. */
};

/* Adds the copy of one source frame to the target tree, and returns the new stack. */
typedef stack_id stack_frame_copier(void *context, stack_id caller, uint32_t frame);

/* The source may grow meanwhile, but only the stacks that it has now can be copied. */
struct stack_copier stack_copier_create(const struct stack_tree *source);
void stack_copier_free(struct stack_copier *copier);

/* Returns the copy of `stack`, which is `root` for the empty stack. This is inline so that
 * `copy_frame` is too. */
static inline stack_id stack_copy(struct stack_copier *copier, stack_id root, stack_id stack,
                                  stack_frame_copier *copy_frame, void *context)
{
    struct stack_copy *copies = copier->copies;
    for (; stack && (!copies[stack].copy || copies[stack].root != root);
         stack = stack_tree_node(copier->source, stack).caller)
        VECTOR_PUSH(&copier->uncopied, stack);
    stack_id copy = stack ? copies[stack].copy : root;
    while (copier->uncopied.count) {
        stack = copier->uncopied.items[--copier->uncopied.count];
        copy = copy_frame(context, copy, stack_tree_node(copier->source, stack).frame);
        copies[stack] = (struct stack_copy){.root = root, .copy = copy};
    }
    return copy;
}
