/* An object as a search sees it: what the recording says of it, the log of the places tried, and
 * the files that were found, which the target owns. */
#pragma once

#include "analyzer/objects/origin.h"
#include "analyzer/objects/search/log.h"

/* The page sizes that Linux uses on the supported machines. */
enum {
    MIN_PAGE_SIZE = 4096,
    MAX_PAGE_SIZE = 65536,
};

struct owned_resource {
    void (*release)(void *item);
    void *item;
};

struct search_target {
    const struct object *object;
    /* The recording and the mapping that showed the object first. */
    const struct origin *origin;
    struct recorded_mapping mapping;
    const char *file_path; /* The recorded path without the kernel's " (deleted)". */
    /* perf took the build id from another file of the same path. Set by find_binary(). */
    bool id_is_doubted;

    struct search_log log;
    VECTOR(struct owned_resource) resources; /* Under the log's lock. */
};

static inline const struct object_store_options *search_options(const struct search_target *target)
{
    return &target->origin->places->options;
}

/* Has the item released with the target, the latest first. Any thread may call this. */
void search_target_own(struct search_target *target, void (*release)(void *item), void *item);
void search_target_free(struct search_target *target);

/* The cause to give for something that is missing: `usual`, unless a file could not be read for
 * lack of memory or file descriptors. */
static inline enum cause search_target_cause(struct search_target *target, enum cause usual)
{
    return search_log_has_shortage(&target->log) ? CAUSE_RESOURCE_LIMIT : usual;
}

/* Warns that the file of an option, which was the last place tried, is not used. */
void search_target_warn_of_option(struct search_target *target, const char *option);

/* Whether the recording came in an archive that has this file for the object. */
bool search_target_has_packed(const struct search_target *target, const char *member);
/* The same with the file's bytes. The place, for messages, is set even if the file is not there. It
 * is to be freed. */
bool search_target_packed(const struct search_target *target, const char *member, char **place,
                          struct bytes *bytes);
