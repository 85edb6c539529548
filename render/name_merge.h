/* The second half of building a name tree. */
#pragma once

#include "render/name_nodes.h"

/* Takes nodes that are only linked to their callees, merges and sorts the siblings, and sets the
 * state of each node that it reaches. It does not go into a node of the profile that is smaller
 * than `least_size`. */
void name_tree_merge(struct name_tree *tree, uint32_t least_size, unsigned threads);
