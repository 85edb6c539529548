/* An ELF symbol table, read in place, with its versions. */
#pragma once

#include "base/vector.h"
#include "formats/elf/image.h"

/* Zeroed is a table without symbols. */
struct elf_symbols {
    const struct elf_image *image;
    size_t count;
    struct bytes entries, strings, version_indices;
    VECTOR(const char *) versions; /* Those that the file defines, by index. */
};

struct elf_symbol {
    uint64_t value, size;
    uint32_t name_offset;
    uint16_t section;                  /* An index, or SHN_*. */
    uint8_t type, binding, visibility; /* STT_*, STB_*, STV_* */
};

/* The same whether the version is a suffix, as in .symtab, or kept apart, as for .dynsym. */
struct elf_symbol_name {
    const char *text; /* Not terminated at `length` if a suffix follows. */
    size_t length;
    const char *version; /* Or NULL. */
    bool old_version;    /* name@VERSION rather than name@@VERSION. */
};

/* Opens SHT_SYMTAB or SHT_DYNSYM. A file without that table gives an empty one, and so does a
 * failure. The image must outlive the table. */
MUST_USE struct error *elf_symbols_open(const struct elf_image *image, uint32_t type,
                                        struct elf_symbols *symbols);
void elf_symbols_free(struct elf_symbols *symbols);

/* An index past the end gives the null symbol, whose name is empty. */
struct elf_symbol elf_symbol_at(const struct elf_symbols *symbols, size_t index);
struct elf_symbol_name elf_symbol_name(const struct elf_symbols *symbols, size_t index);

/* Where "@VERSION" or "@@VERSION" starts in a name, or NULL. */
const char *elf_version_suffix(const char *text);
