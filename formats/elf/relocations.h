/* The entries of a SHT_REL or SHT_RELA section, read in place. */
#pragma once

#include "formats/elf/image.h"

struct elf_relocation {
    uint64_t offset;
    uint32_t type, symbol;
    int64_t addend;
    bool has_addend; /* Otherwise it is stored at the place that is relocated. */
};

/* 0 for a section of another type. */
size_t elf_relocation_count(const struct elf_image *image, const struct elf_section *section);
struct elf_relocation elf_relocation_at(const struct elf_image *image,
                                        const struct elf_section *section, size_t index);

/* The address that a dynamic relocation without a symbol stands for. */
uint64_t elf_relocation_target(const struct elf_image *image,
                               const struct elf_relocation *relocation);

/* Applies a relocatable file's relocations of one section to a copy of its contents, with sections
 * at the given addresses. It knows the kinds that data and debug info use, and skips the rest. */
MUST_USE struct error *elf_relocate(const struct elf_image *image,
                                    const struct elf_section *section, const uint64_t *addresses,
                                    uint8_t *contents, size_t size);

/* Reads `count` pointers from an offset in a section, as the loader would leave them if it did not
 * move the file. The result is to be freed. NULL if the section does not hold them. */
uint64_t *elf_read_pointers(const struct elf_image *image, const struct elf_section *section,
                            uint64_t offset, size_t count);
