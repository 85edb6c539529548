/* The tables of a pprof profile, which its samples refer to. A profile's fields come in any order,
 * so they are indexed first. Zeroed is empty. */
#pragma once

#include "base/error.h"
#include "base/hash.h"
#include "base/profile.h"
#include "formats/pprof/fields.h"
#include "formats/pprof/wire.h"
#include "formats/text/span.h"

struct pprof_tables {
    struct bytes file;
    VECTOR(struct bytes) sample_types;
    VECTOR(struct pprof_string {
        uint32_t offset;
        uint32_t length;
        string_id id; /* In the profile, or 0 until it is needed. */
    }) strings;
    struct map mappings, locations, functions; /* From an id to its message: see pprof_find(). */
    uint64_t default_sample_type;              /* A string. */
    const char *damage; /* The first reference to something that is not there. */
};

/* Whether an input that starts with these bytes is a pprof profile. The format has no magic number,
 * but few other bytes follow its schema. */
bool pprof_is_profile(struct bytes start);

/* The bytes must outlive the tables. */
MUST_USE struct error *pprof_tables_read(struct pprof_tables *tables, struct bytes file);
void pprof_tables_free(struct pprof_tables *tables);

/* The numbers of a message by field, with 0 for those that it lacks. */
struct pprof_numbers {
    uint64_t of[MAPPING_HAS_INLINES + 1];
};

/* On damage, each of these sets tables->damage and gives something empty. */
struct pprof_numbers pprof_numbers(struct pprof_tables *tables, struct bytes message);
struct bytes pprof_find(struct pprof_tables *tables, const struct map *table, uint64_t id);
/* It ends at the first zero byte, as the profile's names do. */
struct span pprof_string(struct pprof_tables *tables, uint64_t index);
/* A few bytes may refer to a long string, so each is hashed once. Always give the same profile. */
string_id pprof_intern(struct pprof_tables *tables, uint64_t index, struct profile *profile);
