/* From a pprof profile's locations to the profile's. Set the first three members, and zero the
 * rest. */
#pragma once

#include "base/writer.h"
#include "formats/pprof/tables.h"
#include "formats/text/options.h"

enum {
    /* Compilers inline less than a hundred deep. Each sample's few bytes may repeat all of it. */
    PPROF_MAX_INLINE_DEPTH = 1024
};

struct pprof_locations {
    struct pprof_tables *tables;
    const struct text_options *options;
    struct profile *profile;

    struct map known; /* From pprof's id to a range of `frames`. */
    VECTOR(uint32_t) frames;
    struct map names; /* From a string and a frame kind to the name in the profile, plus one. */
    struct writer name;
    bool is_too_deep; /* A location had more lines than the limit. */
};

void pprof_locations_free(struct pprof_locations *locations);

/* Where in `frames` the location's function and those inlined into it are, innermost first. */
struct range pprof_location_frames(struct pprof_locations *locations, uint64_t id);
