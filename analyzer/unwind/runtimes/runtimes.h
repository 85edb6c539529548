/* Finds the runtime that a function belongs to. */
#pragma once

#include "analyzer/unwind/runtimes/runtime.h"

/* By a name in a JIT map or a jitdump. */
struct runtime_code runtime_of_generated(struct bytes name);
/* By a symbol in a file. */
struct runtime_code runtime_of_symbol(struct bytes name);

/* The runtime that a file of this base name holds, or NULL. */
const struct runtime *runtime_of_file(const char *name);
/* Whether some runtime may switch stacks in an image. */
bool runtime_switches_stacks_in(const struct elf_image *image);
