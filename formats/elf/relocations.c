#include "formats/elf/relocations.h"

#include "base/cursor.h"
#include "formats/elf/layout.h"
#include "formats/elf/machine.h"
#include "formats/elf/symbols.h"

enum effect {
    EFFECT_SET,
    EFFECT_ADD,
    EFFECT_SUBTRACT,
};

struct relocation_kind {
    uint16_t machine, type;
    uint8_t bits;
    uint8_t effect;
};

/* On RISC-V the linker may shorten code (relaxation), so even the difference between two labels is
 * a pair of relocations, ADD and SUB. */
static const struct relocation_kind kinds[] = {
    {.machine = EM_X86_64, .type = R_X86_64_64, .bits = 64},
    {.machine = EM_X86_64, .type = R_X86_64_32, .bits = 32},
    {.machine = EM_386, .type = R_386_32, .bits = 32},
    {.machine = EM_AARCH64, .type = R_AARCH64_ABS64, .bits = 64},
    {.machine = EM_AARCH64, .type = R_AARCH64_ABS32, .bits = 32},
    {.machine = EM_ARM, .type = R_ARM_ABS32, .bits = 32},
    {.machine = EM_MIPS, .type = R_MIPS_64, .bits = 64},
    {.machine = EM_MIPS, .type = R_MIPS_32, .bits = 32},
    {.machine = EM_S390, .type = R_390_64, .bits = 64},
    {.machine = EM_S390, .type = R_390_32, .bits = 32},
    {.machine = EM_PPC64, .type = R_PPC64_ADDR64, .bits = 64},
    {.machine = EM_PPC64, .type = R_PPC64_ADDR32, .bits = 32},
    {.machine = EM_RISCV, .type = R_RISCV_64, .bits = 64},
    {.machine = EM_RISCV, .type = R_RISCV_32, .bits = 32},
    {.machine = EM_RISCV, .type = R_RISCV_ADD8, .bits = 8, .effect = EFFECT_ADD},
    {.machine = EM_RISCV, .type = R_RISCV_ADD16, .bits = 16, .effect = EFFECT_ADD},
    {.machine = EM_RISCV, .type = R_RISCV_ADD32, .bits = 32, .effect = EFFECT_ADD},
    {.machine = EM_RISCV, .type = R_RISCV_ADD64, .bits = 64, .effect = EFFECT_ADD},
    {.machine = EM_RISCV, .type = R_RISCV_SUB8, .bits = 8, .effect = EFFECT_SUBTRACT},
    {.machine = EM_RISCV, .type = R_RISCV_SUB16, .bits = 16, .effect = EFFECT_SUBTRACT},
    {.machine = EM_RISCV, .type = R_RISCV_SUB32, .bits = 32, .effect = EFFECT_SUBTRACT},
    {.machine = EM_RISCV, .type = R_RISCV_SUB64, .bits = 64, .effect = EFFECT_SUBTRACT},
};

static size_t entry_size(const struct elf_image *image, const struct elf_section *section)
{
    return (size_t)image->word_size * (section->type == SHT_RELA ? 3 : 2);
}

size_t elf_relocation_count(const struct elf_image *image, const struct elf_section *section)
{
    bool holds_relocations = section->type == SHT_REL || section->type == SHT_RELA;
    return holds_relocations ? section->bytes.size / entry_size(image, section) : 0;
}

struct elf_relocation elf_relocation_at(const struct elf_image *image,
                                        const struct elf_section *section, size_t index)
{
    struct cursor cursor = cursor_over(section->bytes, image->big_endian);
    cursor_seek(&cursor, index * entry_size(image, section));
    struct elf_relocation relocation = {.offset = cursor_uint(&cursor, image->word_size),
                                        .has_addend = section->type == SHT_RELA};
    if (image->word_size == 4) {
        uint32_t info = cursor_u32(&cursor);
        relocation.symbol = ELF32_R_SYM(info);
        relocation.type = ELF32_R_TYPE(info);
    } else if (elf_machine_of(image)->has_split_relocation_info) {
        /* In either byte order: the symbol, three bytes that are rarely used, and the type. */
        relocation.symbol = cursor_u32(&cursor);
        cursor_skip(&cursor, 3);
        relocation.type = cursor_u8(&cursor);
    } else {
        uint64_t info = cursor_u64(&cursor);
        relocation.symbol = ELF64_R_SYM(info);
        relocation.type = ELF64_R_TYPE(info);
    }
    if (relocation.has_addend)
        relocation.addend = cursor_uint(&cursor, image->word_size);
    return relocation;
}

uint64_t elf_relocation_target(const struct elf_image *image,
                               const struct elf_relocation *relocation)
{
    if (relocation->has_addend)
        return relocation->addend;
    struct cursor place =
        cursor_over(elf_image_bytes_at(image, relocation->offset), image->big_endian);
    return cursor_uint(&place, image->word_size);
}

static const struct relocation_kind *kind_of(const struct elf_image *image, uint32_t type)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].machine == image->machine && kinds[i].type == type)
            return &kinds[i];
    return NULL;
}

static void apply(const struct elf_symbols *symbols, const uint64_t *addresses,
                  const struct elf_relocation *relocation, uint8_t *contents, size_t size)
{
    const struct elf_image *image = symbols->image;
    const struct relocation_kind *kind = kind_of(image, relocation->type);
    unsigned width = kind ? kind->bits / 8 : 0;
    struct bytes place = bytes_slice((struct bytes){contents, size}, relocation->offset, width);
    if (!place.size)
        return;
    struct elf_symbol symbol = elf_symbol_at(symbols, relocation->symbol);
    uint64_t value = symbol.value + relocation->addend;
    if (symbol.section < image->section_count)
        value += addresses[symbol.section];
    struct cursor cursor = cursor_over(place, image->big_endian);
    if (kind->effect == EFFECT_SUBTRACT)
        value = cursor_uint(&cursor, width) - value;
    else if (kind->effect == EFFECT_ADD || !relocation->has_addend)
        value += cursor_uint(&cursor, width);
    for (unsigned i = 0; i < width; i++)
        contents[relocation->offset + (image->big_endian ? width - 1 - i : i)] = value >> 8 * i;
}

struct error *elf_relocate(const struct elf_image *image, const struct elf_section *section,
                           const uint64_t *addresses, uint8_t *contents, size_t size)
{
    CLEANUP(elf_symbols_free) struct elf_symbols symbols;
    TRY(elf_symbols_open(image, SHT_SYMTAB, &symbols));
    for (size_t i = 0; i < image->section_count; i++) {
        const struct elf_section *list = &image->sections[i];
        if (list->info != (size_t)(section - image->sections))
            continue;
        for (size_t at = 0, count = elf_relocation_count(image, list); at < count; at++) {
            struct elf_relocation relocation = elf_relocation_at(image, list, at);
            apply(&symbols, addresses, &relocation, contents, size);
        }
    }
    return NULL;
}

/* Some linkers leave zeros where a dynamic relocation will put an address. */
static void apply_dynamic(const struct elf_image *image, uint64_t start, uint64_t *pointers,
                          size_t count)
{
    for (size_t i = 0; i < image->section_count; i++) {
        const struct elf_section *list = &image->sections[i];
        if (list->type != SHT_RELA || !(list->flags & SHF_ALLOC))
            continue;
        for (size_t at = 0, total = elf_relocation_count(image, list); at < total; at++) {
            struct elf_relocation relocation = elf_relocation_at(image, list, at);
            uint64_t index = (relocation.offset - start) / image->word_size;
            if (index < count && !relocation.symbol && !pointers[index])
                pointers[index] = relocation.addend;
        }
    }
}

uint64_t *elf_read_pointers(const struct elf_image *image, const struct elf_section *section,
                            uint64_t offset, size_t count)
{
    struct bytes contents = section->bytes;
    if (count > contents.size || !bytes_slice(contents, offset, count * image->word_size).size)
        return NULL;
    AUTO_FREE uint8_t *copy = NULL;
    if (image->type == ET_REL) {
        AUTO_FREE uint64_t *addresses = elf_section_addresses(image);
        copy = mem_alloc(contents.size, 1);
        contents.data = memcpy(copy, contents.data, contents.size);
        CLEANUP(error_destroy_cleanup)
        struct error *error = elf_relocate(image, section, addresses, copy, contents.size);
        if (error)
            return NULL;
    }
    struct cursor cursor = cursor_over(contents, image->big_endian);
    cursor_seek(&cursor, offset);
    uint64_t *pointers = NEW_ARRAY(uint64_t, count);
    bool any_zero = false;
    for (size_t i = 0; i < count; i++) {
        pointers[i] = cursor_uint(&cursor, image->word_size);
        any_zero |= !pointers[i];
    }
    if (any_zero)
        apply_dynamic(image, section->address + offset, pointers, count);
    return pointers;
}
