/* Retries a walk that went badly, with code analysis in place of the first frame's CFI. Compilers
 * leave CFI wrong within some epilogues (GCC on ppc64), and so do authors of assembly code. */
#pragma once

#include "analyzer/unwind/dump/walk.h"

/* As walk_stack(), with that second attempt. `spare` is scratch space. */
void walk_with_second_opinion(const struct dump_walk *walk, struct site *first,
                              const struct registers *registers, struct trace *spare,
                              struct trace *trace);
