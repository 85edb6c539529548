/* Forgets which input, process and thread each sample came from. A profile has an entry for each
 * stack of each thread, so without this a sum of many inputs grows with their number even if they
 * all have the same stacks.
 *
 * Thread names stay, as they are root frames. Inputs stay apart as far as causes depend on them: by
 * their kind of call graph, and by whether they are damaged or exhaustive. Zeroed is a new
 * merge. */
#pragma once

#include "base/profile.h"

struct merged_group {
    uint32_t first_input, count;
};

struct input_merge {
    VECTOR(struct merged_group) groups;
    VECTOR(uint32_t) group_of_input;
    size_t entries; /* That the last pass left. */
};

/* To be called after each input. It merges the threads when the entries have doubled, so the time
 * is linear and the memory at most twice the least. `*kept_thread` is a thread id to keep valid.
 * The profile must not keep its samples. */
void input_merge_step(struct input_merge *merge, struct profile *profile, uint32_t *kept_thread);
/* Merges the rest, and leaves one input for each group. */
void input_merge_finish(struct input_merge *merge, struct profile *profile);
void input_merge_free(struct input_merge *merge);
