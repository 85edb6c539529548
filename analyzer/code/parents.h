/* Compilers move the code that seldom runs out of its function. Such a part starts with its
 * parent's frame already made, so its states come from the jumps that lead there. */
#pragma once

#include "analyzer/code/atlas.h"

/* Adds a seed for each jump into the range from a function that may explain what `alone`, the
 * range's flow without seeds, is not sure of. The atlas must have its survey. */
void parents_find_seeds(struct atlas *atlas, struct range range, const struct flow *alone,
                        seed_list *seeds);
