/* A view's stacks, under their root frames, merged by the names that are shown. */
#pragma once

#include "render/name_tree.h"

/* Node 0 stands for everything and has the name "". As it is nobody's child or sibling, 0 also
 * ends those lists. */
#define CALL_TREE_ROOT 0

struct call_node {
    uint64_t total;                     /* Its weight. */
    uint32_t parent;                    /* Always lower than the node's own id. */
    uint32_t first_child, next_sibling; /* In bytewise order of name. */
    string_id name;                     /* In the tree's pool. */
    uint32_t location;                  /* Of the first frame merged, or NO_ID. */
    uint32_t causes;                    /* Bit n is enum cause n. CAUSE_NONE has no bit. */
    uint16_t methods;                   /* Bit n is enum frame_method n. METHOD_NONE has no bit. */
    uint8_t kind;    /* enum frame_kind, of the first frame merged. Root frames are FRAME_LABEL. */
    bool inlined;    /* All the merged frames are. */
    bool ends_stack; /* Some stack ends here, if only with a weight of 0. */
};

struct call_tree {
    VECTOR(struct call_node) nodes;
    struct string_pool names; /* Safe text (base/text.h). */
    uint32_t *entry_nodes;    /* Where each of the profile's entries ends. */
};

/* A sample with no frame at all, not even a root frame, is shown as [unknown]. `pruning` may be
 * NULL. */
void call_tree_build(struct call_tree *tree, const struct view *view, enum name_escaping escaping,
                     const struct pruning *pruning);
void call_tree_free(struct call_tree *tree);

static inline struct pooled_string call_tree_name(const struct call_tree *tree, uint32_t node)
{
    return string_pool_get(&tree->names, tree->nodes.items[node].name);
}

/* Declares `child` as the id of each of the node's children in turn. */
#define CALL_TREE_EACH_CHILD(child, tree, node)                         \
    for (uint32_t child = (tree)->nodes.items[node].first_child; child; \
         child = (tree)->nodes.items[child].next_sibling)

/* Visits each node but the root twice: before its callees, and after them. Set only the tree. */
struct tree_walk {
    const struct call_tree *tree;
    uint32_t node;
    bool is_leaving;
};

static inline bool tree_walk_next(struct tree_walk *walk)
{
    const struct call_node *node = &walk->tree->nodes.items[walk->node];
    if (!walk->is_leaving) {
        walk->is_leaving = !node->first_child;
        walk->node = node->first_child ?: walk->node;
    } else {
        walk->is_leaving = !node->next_sibling;
        walk->node = node->next_sibling ?: node->parent;
    }
    return walk->node != CALL_TREE_ROOT;
}
