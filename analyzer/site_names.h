/* Names sites: all of an object's at once, and the objects side by side. */
#pragma once

#include "analyzer/objects/object.h"
#include "analyzer/options.h"
#include "analyzer/unwind/site.h"

struct site_names {
    /* In the order of the sites. Each keeps its frames and strings until the names are freed. */
    struct named_address *names;
    VECTOR(struct naming_job) jobs;
    struct site_key *keys;
};

/* Sites that are NULL are left out. */
void site_names_find(struct site_names *names, struct site *const *sites, size_t count,
                     const struct analyzer_options *options);
void site_names_free(struct site_names *names);

/* The cause to show for callers that are missing after a site, which may be NULL. The unwinder only
 * knows that it had no rule; the search for the file knows why. */
enum cause gap_cause(const struct site *site, enum cause cause);
