/* Keeps samples by the frames they have, and removes frames from stacks. */
#pragma once

#include "base/error.h"
#include "base/profile.h"

/* The expressions see a frame's own name, without tags or lines, and no root frames. `focus` and
 * `ignore` see the stack before any frame is removed. Zeroed changes nothing. */
struct frame_filter {
    const char *focus, *ignore, *hide;
    bool only_user, only_kernel;
    bool collapse_recursion;
    bool hide_runtime; /* This comes first, so the expressions see what it leaves. */
};

/* Finds usage errors, so that they can be reported before any input is read. */
MUST_USE struct error *frame_filter_check(const struct frame_filter *filter);

/* Renumbers the stacks and entries. The stacks still consist of locations. */
MUST_USE struct error *frame_filter_apply(const struct frame_filter *filter,
                                          struct profile *profile);

/* By object, whether it holds kernel code. The caller frees it. */
bool *find_kernel_objects(const struct profile *profile);
/* A gap is on the side of the frame whose caller is missing. */
bool location_is_in_kernel(const struct location *location, const bool *kernel_objects);
