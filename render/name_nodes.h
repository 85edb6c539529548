/* The nodes of a name tree, which render/name_tree.h builds. */
#pragma once

#include "render/name_cache.h"

enum name_node_state {
    NODE_UNUSED, /* If it lies under a pruned node, that is given as its next sibling. */
    NODE_KEPT,   /* It is in the tree. */
    NODE_MERGED, /* Into the node that is given as its next sibling. */
};

enum {
    NODE_SIZE_BITS = 30
};

/* Node 0 stands for everything, and also ends a list. */
struct name_node {
    uint32_t first_callee, next_sibling;
    /* Of its subtree: the nodes and entries before merging, as a measure of work. Where the tree is
     * pruned, the entries count by their shares. */
    uint32_t size : NODE_SIZE_BITS;
    uint32_t state : 2; /* enum name_node_state */
};

/* What a node shows. */
struct named_frame {
    string_id name;
    enum root_frame root; /* ROOT_FRAME_COUNT if it is none. */
    uint32_t location;    /* NO_ID if the profile has none for it. */
};

struct name_tree {
    /* The profile's stacks under their own ids, and then the added nodes. */
    struct name_node *nodes;
    size_t count, first_added;
    uint32_t *entry_nodes; /* Where each entry ends. One with no frame at all gets [unknown]. */

    /* Private. An added node's frame is a location, or the number of locations plus an index into
     * `labels`. */
    struct name_cache cache;
    struct stack_tree added;
    VECTOR(struct named_frame) labels;
};

/* For a node other than 0 that is in the tree or was merged. Any thread may ask. */
static inline struct named_frame name_tree_frame(const struct name_tree *tree, uint32_t node)
{
    const struct profile *profile = tree->cache.view->profile;
    uint32_t frame = node < tree->first_added
                         ? stack_tree_node(&profile->stacks, node).frame
                         : tree->added.nodes.items[node - tree->first_added].frame;
    if (UNLIKELY(frame >= profile->locations.count))
        return tree->labels.items[frame - profile->locations.count];
    return (struct named_frame){
        .name = tree->cache.of_location[frame] - 1, .root = ROOT_FRAME_COUNT, .location = frame};
}

/* Numbers the nodes other than 0 from 1 on, with each caller before its callees. */
static inline uint32_t name_tree_rank(const struct name_tree *tree, uint32_t node)
{
    return node < tree->first_added ? node + tree->added.nodes.count : node - tree->first_added + 1;
}

static inline uint32_t name_tree_node_of_rank(const struct name_tree *tree, uint32_t rank)
{
    return rank > tree->added.nodes.count ? rank - tree->added.nodes.count
                                          : rank + tree->first_added - 1;
}
