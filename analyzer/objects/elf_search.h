/* A search whose candidates are ELF files. */
#pragma once

#include "analyzer/objects/debuginfod.h"
#include "analyzer/objects/search.h"

/* Zeroed means that the file is right, and that none can be better. */
struct verdict {
    enum search_outcome outcome;
    const char *reason;
    bool look_further; /* It is used unless a later one is. */
};

struct elf_search {
    struct search search;
    struct build_id id;   /* If known, a file with another one is never used. */
    struct bytes full_id; /* Optional: the same, if it is longer than what perf records. */
    bool may_be_compressed;
    /* What else a file must meet. May be NULL. */
    struct verdict (*judge)(struct elf_search *search, const struct candidate *candidate,
                            const struct elf_image *image);
    const void *context;
    struct found_elf found;
};

struct elf_search elf_search_begin(struct object_state *state, enum search_goal goal,
                                   const char *member, struct build_id id);

/* Tries the places on this machine that list files by build id. `entry` is the file's name in
 * perf's cache. */
void elf_search_by_id(struct elf_search *search, const char *entry);
void elf_search_debuginfod(struct elf_search *search, enum debuginfod_kind kind);

static inline struct verdict unusable(const char *reason)
{
    return (struct verdict){SEARCH_UNUSABLE, reason};
}

static inline struct verdict changed(const char *reason)
{
    return (struct verdict){SEARCH_CHANGED, reason};
}
