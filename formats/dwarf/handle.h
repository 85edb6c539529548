/* A libdw handle over sections that are already in memory. One thread may use it.
 *
 * Given the real file, libdw would uncompress all its sections for each handle, fail on zstd, and
 * open the paths that the file names. It gets a small ELF file instead, which has only headers and
 * whose sections are pointed at the shared contents. */
#pragma once

#include <elfutils/libdw.h>

#include "formats/dwarf/sections.h"

struct dwarf_handle {
    Dwarf *dwarf;
    const struct dwarf_sections *sections;
    struct dwarf_handle *shared; /* For the file that dwz moved entries to; or NULL. */
    Elf *elf;
    struct header_file *file;
};

/* `shared` may be NULL. Both must outlive the handle. */
MUST_USE struct error *dwarf_handle_open(const struct dwarf_sections *sections,
                                         const struct dwarf_sections *shared,
                                         struct dwarf_handle **handle);
/* Accepts NULL. */
void dwarf_handle_close(struct dwarf_handle *handle);
DEFINE_CLEANUP(struct dwarf_handle *, dwarf_handle_close)
