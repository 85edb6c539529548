/* Where one machine's ELF files depart from the generic ABI. Zeroed is no departure. */
#pragma once

#include "formats/elf/image.h"

struct elf_machine {
    /* Bit 0 of a function's address selects the instruction set: Thumb, or microMIPS. */
    bool has_mode_bit;
    /* The entries of DT_HASH have the size of a pointer, and not 32 bits. */
    bool has_word_sized_hash;
    /* A 64-bit r_info is a 32-bit symbol and four single bytes, not one 64-bit number. */
    bool has_split_relocation_info;
    /* The linker puts PLT call stubs into .text, beside the functions that use them. */
    bool has_stubs_in_text;
    /* If not 0, stubs address their slots from a TOC pointer that lies this far into .got. */
    uint32_t toc_bias;
};

/* Never NULL. */
const struct elf_machine *elf_machine_of(const struct elf_image *image);

/* A symbol's value or a function pointer, without the bit that selects the instruction set. */
static inline uint64_t elf_code_address(const struct elf_image *image, uint64_t value)
{
    return elf_machine_of(image)->has_mode_bit ? value & ~(uint64_t)1 : value;
}
