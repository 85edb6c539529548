/* Compilers leave unwind tables wrong within some epilogues, and so do authors of assembly code. */
#pragma once

#include "analyzer/unwind/dump/walk.h"

/* As walk_stack(), but where the first frame's table leads nowhere good, its code gets a say.
 * `spare` is room to work in. */
void walk_with_second_opinion(const struct dump_walk *walk, struct site *first,
                              const struct registers *registers, struct trace *spare,
                              struct trace *trace);
