/* Makes a code listing for some of a profile's locations: the whole function around each, with the
 * inlined frames and source line of every instruction. */
#pragma once

#include "analyzer/options.h"
#include "base/code_listing.h"
#include "base/profile.h"

struct object_store;

struct listing_request {
    /* Its objects must still be in the store: read it with `keep_objects`. It need not have
     * lines. */
    const struct profile *profile;
    const bool *is_wanted; /* By location. Those that are not from a recording are passed over. */
    bool no_source;        /* No source file is looked for. */
    const char *disassemblers; /* See disassembler_create(). */
};

/* `options` are those that the profile was named with. It never fails: code that cannot be read
 * gives a range with a problem. */
void list_code(struct object_store *store, const struct analyzer_options *options,
               const struct listing_request *request, struct code_listing *listing);
