/* A view's stacks under their root frames, with siblings merged by the name that is shown and
 * sorted bytewise. Folded stacks and the call tree are both made from it.
 *
 * A large profile has millions of nodes, so they are neither copied nor hashed. The profile's own
 * nodes are linked to their callees, and subtrees are then merged in place, side by side. Only the
 * root frames are added, and a copy for each of them of the frames that lie under several. */
#pragma once

#include "render/name_nodes.h"

/* For a picture, which draws nothing inside a box that is too narrow to see. Such a node may be
 * left without its callees, and the entries under it then end there. */
struct pruning {
    const double *shares; /* By entry. They add up to at most 1. */
    double least_share;
};

/* The names go to the pool, which stays the caller's. `pruning` may be NULL. */
void name_tree_build(struct name_tree *tree, const struct view *view, enum name_escaping escaping,
                     const struct pruning *pruning, struct string_pool *names);
void name_tree_free(struct name_tree *tree);
