/* All the functions that a file's DWARF defines or declares. This reads every unit. */
#pragma once

#include "formats/dwarf/linked_files.h"

struct dwarf_inventory_sink {
    void (*defined)(void *context, struct range code);
    /* For a function that has no code here: its linkage name, or else its name. */
    void (*declared)(void *context, const char *name);
    void *context;
};

/* A missing file is an error too, since the inventory would lack its functions. */
MUST_USE struct error *dwarf_take_inventory(const struct elf_image *image,
                                            const struct dwarf_file_finder *finder,
                                            const struct dwarf_inventory_sink *sink);
