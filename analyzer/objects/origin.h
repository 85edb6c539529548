/* One recording, as the searches for its objects' files see it. Private to analyzer/objects/. */
#pragma once

#include "analyzer/objects/identity.h"
#include "analyzer/objects/search/places.h"

struct origin {
    struct search_places *places;
    uint64_t number; /* Counts the recordings of a run, from 1. */
    struct origin_facts facts;
    const struct archive_contents *archive; /* The one that the recording came in, or NULL. */
    enum host_relation relation;
    /* The first mapping of a file. Set before any object that looks at it is made. */
    const struct recorded_mapping *first_file;
};
