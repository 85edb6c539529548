/* The addresses of sections, also in a relocatable file, which has none of its own. */
#pragma once

#include "formats/elf/image.h"

static inline bool elf_section_is_code(const struct elf_section *section)
{
    return (section->flags & SHF_ALLOC) && (section->flags & SHF_EXECINSTR);
}

/* An address for each section, to be freed. The code of a relocatable file is laid out from 0 as
 * the kernel loads a module: in order and aligned, with the .init sections after the rest. Its
 * other sections are at 0. */
uint64_t *elf_section_addresses(const struct elf_image *image);
