/* Finds the files that an object's DWARF refers to: dwz's shared file, and split DWARF. */
#pragma once

#include "analyzer/objects/search/elf_search.h"
#include "base/hash.h"
#include "formats/dwarf/linked_files.h"

/* Zeroed has looked for nothing yet. */
struct dwarf_links {
    struct search_target *target;
    const struct found_elf *holder; /* The file with the DWARF. */
    struct once shared_sought, package_sought;
    const struct elf_image *shared_dwarf, *split_package;
    struct map split_units; /* From a unit's id to the image that holds it, or NULL. */
};

/* For one thread at a time. The target and the holder must outlive the links. */
struct dwarf_file_finder dwarf_links_finder(struct dwarf_links *links, struct search_target *target,
                                            const struct found_elf *holder);
void dwarf_links_free(struct dwarf_links *links);
