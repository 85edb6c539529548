/* Units that -gsplit-dwarf left in a .dwo or .dwp file, in the GNU format and that of DWARF 5.
 *
 * libdw would look for the file itself, and before elfutils 0.191 it reads no .dwp. Here it is
 * shown the unit's share of that file, together with its share of the program's addresses. */
#pragma once

#include "formats/dwarf/entries.h"
#include "formats/dwarf/linked_files.h"

/* Whether the unit is only a skeleton. The link's strings last as long as the sections. */
bool dwarf_skeleton_link(struct dwarf_unit *unit, struct split_unit_link *link);

/* Zeroed is closed. It must not be moved while it is open. */
struct split_unit {
    struct dwarf_unit unit;
    struct dwarf_sections sections;
    struct dwarf_handle *handle;
};

/* Close it also after a failure. */
MUST_USE struct error *split_unit_open(struct dwarf_unit *skeleton, const struct elf_image *file,
                                       struct split_unit *split);
void split_unit_close(struct split_unit *split);
