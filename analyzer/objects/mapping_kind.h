/* What a mapping's recorded path says about the code in it. */
#pragma once

#include "analyzer/objects/identity.h"
#include "base/arena.h"

#define KERNEL_PATH "[kernel.kallsyms]"

enum object_kind mapping_kind(const struct recorded_mapping *mapping);
/* A JIT compiler maps its jit-PID.dump as code only so that perf records the path. */
bool is_jitdump_path(const char *path);
/* `perf inject --jit` writes a file jitted-PID-N.so for each generated function. */
bool is_injected_path(const char *path);

/* The path without the " (deleted)" that the kernel adds. */
const char *path_of_file(struct arena *arena, const char *path);
/* The `name` of struct object. */
const char *name_of_object(struct arena *arena, enum object_kind kind, const char *file_path);
/* Whether a file is named like a shared library. */
bool is_library_name(const char *name);
