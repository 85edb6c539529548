/* Folded stacks: "root;caller;callee weight", a line for each stack. */
#pragma once

#include "render/view.h"

/* The lines are in bytewise order, as `LC_ALL=C sort` gives them. */
void write_folded(struct writer *writer, const struct view *view);
