/* A search whose candidates are ELF files. */
#pragma once

#include "analyzer/objects/search/search.h"
#include "formats/elf/image.h"

/* Zeroed is none. */
struct found_elf {
    const struct elf_image *image;
    const char *place;
    const char *root, *path; /* Where it lies, if it is a file. The root may be NULL. */
};

/* Zeroed means that the file is right, and that none can be better. */
struct verdict {
    enum search_outcome outcome;
    const char *reason;
    bool look_further; /* The file is used, unless a later candidate is accepted too. */
};

struct elf_search {
    struct search search;
    struct build_id id;   /* If known, a file with another one is never used. */
    struct bytes full_id; /* Optional: the same, if it is longer than what perf records. */
    bool may_be_compressed;
    /* What else a file must meet. May be NULL. */
    struct verdict (*judge)(struct elf_search *search, const struct candidate *candidate,
                            const struct elf_image *image);
    void *context; /* For the judge. */
    struct found_elf found;
};

struct elf_search elf_search_begin(struct search_target *target, enum search_goal goal,
                                   const char *member, struct build_id id);

/* Tries the places on this machine that list files by build id. `entry` is the file's name in
 * perf's cache. */
void elf_search_by_id(struct elf_search *search, const char *entry);
void elf_search_debuginfod(struct elf_search *search, enum debuginfod_kind kind);
/* Tries a path that is relative to the folder where a file really lies, past any symbolic link. */
void search_beside(struct search *search, const struct found_elf *file, const char *relative);

static inline struct verdict unusable(const char *reason)
{
    return (struct verdict){.outcome = SEARCH_UNUSABLE, .reason = reason};
}

static inline struct verdict changed(const char *reason)
{
    return (struct verdict){.outcome = SEARCH_CHANGED, .reason = reason};
}
