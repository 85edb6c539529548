/* What all the searches of a store share: the places to look in, and what was learned about
 * them. */
#pragma once

#include "analyzer/objects/prefetch.h"
#include "analyzer/objects/search/debuginfod.h"
#include "analyzer/objects/search/host.h"
#include "analyzer/objects/search/options.h"
#include "analyzer/objects/search/symbol_dirs.h"
#include "analyzer/objects/search/uncompressed.h"

/* What the stores of one run have in common. Any thread may use it. */
struct shared_places {
    char *sysroot; /* Without a final slash. */
    struct host host;
    struct symbol_dirs symbol_dirs;
    struct debuginfod *debuginfod; /* NULL if no server is named. */
    struct uncompressed_files uncompressed;
};

struct search_places {
    struct object_store_options options;
    struct shared_places *shared;
    struct prefetcher prefetcher;
};

/* Fails if a file or folder that the options name is not there. */
MUST_USE struct error *shared_places_create(const struct object_store_options *options,
                                            struct shared_places **shared);
void shared_places_destroy(struct shared_places *shared);
