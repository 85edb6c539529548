/* The source files that `pack --with-source` stores. */
#pragma once

#include "analyzer/objects/store.h"
#include "base/profile.h"

struct source_counts {
    size_t found, missing;
};

/* Looks for the source of every function in the profile, which was read from this store with lines.
 * That includes code in those functions that no sample hit, since `annotate` shows it too. What is
 * found is then among the files that pack_write() stores. */
struct source_counts pack_find_sources(struct object_store *store, const struct profile *profile,
                                       unsigned threads);
