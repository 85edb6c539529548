/* The files under the --symbol-dir folders. They are listed when first asked for, and opened only
 * when a build id is first asked for. Any thread may ask. */
#pragma once

#include "base/arena.h"
#include "base/build_id.h"
#include "base/parallel.h"
#include "base/reporter.h"
#include "base/vector.h"

struct listed_file {
    const char *path, *name;
    struct build_id id;
    size_t order; /* By folder as given, then by path. */
};

struct listed_files {
    const struct listed_file *items;
    size_t count;
};

/* Zeroed but for the first three members. */
struct symbol_dirs {
    const char *const *folders;
    size_t count;
    const struct reporter *reporter;
    atomic_bool is_incomplete; /* A file was left out for lack of memory or file descriptors. */
    struct once listed, identified;
    VECTOR(struct listed_file) by_name, by_id;
    struct arena arena;
};

void symbol_dirs_free(struct symbol_dirs *dirs);

struct listed_files symbol_dirs_named(struct symbol_dirs *dirs, const char *name);
/* Compressed files are only found by name. */
struct listed_files symbol_dirs_with_id(struct symbol_dirs *dirs, const struct build_id *id);
