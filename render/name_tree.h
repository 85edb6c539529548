/* A view's stacks under their root frames, with siblings merged by the name that is shown and
 * sorted bytewise. Folded stacks and the call tree are both made from it.
 *
 * A large profile has millions of nodes, so they are neither copied nor hashed. The profile's own
 * nodes are linked to their callees, and subtrees are then merged in place, side by side. Only the
 * root frames are added, and a copy for each of them of the frames that lie under several. */
#pragma once

#include "render/name_cache.h"

/* Node 0 stands for everything, and also ends a list. A caller's id is lower than its callees'. */
struct name_node {
    uint32_t first_callee;
    /* In a node that was merged into another, that other one. 0 in a node that is not used. */
    uint32_t next_sibling;
    /* The nodes and entries in its subtree before merging, as a measure of work. 0 if the node is
     * not in the tree. */
    uint32_t size;
};

/* What a node shows. */
struct named_frame {
    string_id name;
    enum root_frame root; /* ROOT_FRAME_COUNT if it is none. */
    const struct location *location;
};

struct name_tree {
    struct name_node *nodes;
    size_t count;
    uint32_t *entry_roots; /* By entry of the profile: its innermost root frame, or 0. */
    uint32_t *entry_nodes; /* Where each entry ends. One with no frame at all gets [unknown]. */

    /* Private. The added nodes come first, then the profile's. An added node's frame is a location,
     * or the number of locations plus an index into `labels`. */
    struct name_cache cache;
    struct stack_tree added;
    VECTOR(struct named_frame) labels;
};

/* The names go to the pool, which stays the caller's. */
void name_tree_build(struct name_tree *tree, const struct view *view, enum name_escaping escaping,
                     struct string_pool *names);
void name_tree_free(struct name_tree *tree);

/* For a node other than 0 that is in the tree or was merged. Any thread may ask. */
static inline struct named_frame name_tree_frame(const struct name_tree *tree, uint32_t node)
{
    const struct profile *profile = tree->cache.view->profile;
    size_t added = stack_tree_size(&tree->added);
    uint32_t frame = node < added ? stack_tree_node(&tree->added, node).frame
                                  : stack_tree_node(&profile->stacks, node - added).frame;
    if (UNLIKELY(frame >= profile->locations.count))
        return tree->labels.items[frame - profile->locations.count];
    return (struct named_frame){.name = tree->cache.of_location[frame] - 1,
                                .root = ROOT_FRAME_COUNT,
                                .location = &profile->locations.items[frame]};
}
