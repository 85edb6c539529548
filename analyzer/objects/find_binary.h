/* Where a program, a library or the vDSO is looked for, and in which order. docs/finding-files.md
 * lists the same places. */
#pragma once

#include "analyzer/objects/search/elf_search.h"

/* What shows that a binary is the one that was mapped. */
enum binary_evidence {
    BINARY_VERIFIED,   /* Its build id or its inode, or it was checked when it was packed. */
    BINARY_IN_SYSROOT, /* Only the user's word. */
    BINARY_UNVERIFIED, /* Nothing, though nothing contradicts it either. */
};

struct found_elf find_binary(struct search_target *target, enum binary_evidence *evidence);
/* Opens the ELF file that the user named, whatever it holds. */
MUST_USE struct error *find_named_file(struct search_target *target, const char *path,
                                       struct found_elf *found);
