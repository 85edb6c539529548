/* The other files that DWARF refers to, and what can go wrong with it.
 *
 * The paths in debug info are the build machine's, and are input like any other. Neither this code
 * nor libdw opens them: the caller's finder does. */
#pragma once

#include "formats/elf/image.h"

/* A unit that -gsplit-dwarf left in a .dwo file, which may since have gone into a .dwp file. */
struct split_unit_link {
    const char *name;      /* The .dwo file: absolute, or relative to the directory. */
    const char *directory; /* Where the compiler ran; "" if it is not known. */
    uint64_t id;
};

/* Each function returns NULL if there is no such file, and may itself be NULL. They are called one
 * at a time, but on any thread. The images stay the finder's, and must outlive the lookup. */
struct dwarf_file_finder {
    /* The file that dwz moved shared entries and strings to. */
    const struct elf_image *(*find_shared)(void *context, const char *path,
                                           const struct build_id *id);
    /* A .dwo or .dwp file for which split_file_holds() is true. */
    const struct elf_image *(*find_split)(void *context, const struct split_unit_link *link);
    void *context;
};

/* Whether a .dwo or .dwp file holds the unit with this id, and not one from another build. */
bool split_file_holds(const struct elf_image *image, uint64_t id);

enum dwarf_problem_kind {
    DWARF_SHARED_FILE_MISSING,
    DWARF_SPLIT_FILE_MISSING,
    DWARF_CORRUPT,
};

struct dwarf_problem {
    enum dwarf_problem_kind kind;
    const char *detail; /* The missing file's recorded path, or what is damaged. */
};
