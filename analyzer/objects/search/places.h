/* What all the searches of a run share: the places to look in, and what was learned about them. */
#pragma once

#include "analyzer/objects/prefetch.h"
#include "analyzer/objects/search/debuginfod.h"
#include "analyzer/objects/search/host.h"
#include "analyzer/objects/search/options.h"
#include "analyzer/objects/search/symbol_dirs.h"
#include "analyzer/objects/search/uncompressed.h"

struct search_places {
    struct object_store_options options;
    char *sysroot; /* The storage of options.sysroot, which has no final slash. */
    struct host host;
    struct symbol_dirs symbol_dirs;
    struct debuginfod *debuginfod; /* NULL if no server is named. */
    struct uncompressed_files uncompressed;
    struct prefetcher prefetcher;
};

/* Fails if a file or folder that the options name is not there. */
MUST_USE struct error *search_places_check(const struct object_store_options *options);
void search_places_init(struct search_places *places, const struct object_store_options *options);
void search_places_free(struct search_places *places);
