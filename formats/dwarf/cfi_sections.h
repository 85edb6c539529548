/* Where an ELF file keeps its call frame information. Each function gives NULL if it has none. The
 * image must outlive the table. */
#pragma once

#include "formats/dwarf/cfi.h"
#include "formats/elf/image.h"

/* Also in a file with no section headers. */
struct cfi_table *cfi_open_eh_frame(const struct elf_image *image);
/* Accepts NULL. */
struct cfi_table *cfi_open_debug_frame(const struct elf_image *image);
