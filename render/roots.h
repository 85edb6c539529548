/* Puts root frames into the stacks, for outputs that know nothing but stacks. */
#pragma once

#include "render/naming.h"

/* The event's root frame is never put in: such outputs keep events apart in their own way. */
enum root_placement {
    ROOTS_APART, /* The stacks stay as they are. */
    /* The input's label, and the thread's name if it has ids added or the stack is empty. */
    ROOTS_ASKED_FOR,
    ROOTS_ALWAYS, /* Every stack starts with a label, which is "all" for want of another. */
};

/* The labels become locations of kind FRAME_LABEL, and afterwards no stack is empty. */
void place_root_frames(struct profile *profile, const struct naming *naming,
                       enum root_placement placement);
