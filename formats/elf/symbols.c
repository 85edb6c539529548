#include "formats/elf/symbols.h"

#include "base/cursor.h"
#include "formats/elf/dynamic.h"

enum {
    VERSION_HIDDEN = 0x8000, /* The rest of a version index is the index proper. */
};

static size_t entry_size(const struct elf_image *image)
{
    return image->word_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

static const char *string_at(const struct elf_symbols *symbols, uint64_t offset)
{
    return offset < symbols->strings.size ? (const char *)symbols->strings.data + offset : "";
}

static struct bytes bytes_of_type(const struct elf_image *image, uint32_t type)
{
    const struct elf_section *section = elf_image_section_of_type(image, type);
    return section ? section->bytes : (struct bytes){0};
}

/* The layout of Elf64_Verdef and Elf64_Verdaux, which 32-bit files share. */
static bool read_versions(struct elf_symbols *symbols, struct bytes definitions)
{
    struct cursor cursor = cursor_over(definitions, symbols->image->big_endian);
    for (uint64_t at = 0, next = definitions.size; next && !cursor.failed; at += next) {
        cursor_seek(&cursor, at + offsetof(Elf64_Verdef, vd_ndx));
        size_t index = cursor_u16(&cursor) & ~VERSION_HIDDEN;
        cursor_seek(&cursor, at + offsetof(Elf64_Verdef, vd_aux));
        uint32_t names = cursor_u32(&cursor);
        next = cursor_u32(&cursor);
        cursor_seek(&cursor, at + names);
        const char *name = string_at(symbols, cursor_u32(&cursor));
        VECTOR_EXTEND_TO(&symbols->versions, index);
        if (index > VER_NDX_GLOBAL && *name)
            symbols->versions.items[index] = name;
    }
    return !cursor.failed;
}

static struct error *locate_by_section(struct elf_symbols *symbols,
                                       const struct elf_section *section)
{
    const struct elf_image *image = symbols->image;
    if (section->link >= image->section_count || image->sections[section->link].type != SHT_STRTAB)
        return error_create(ERROR_CORRUPT, "it has no string table");
    if (section->entry_size != entry_size(image))
        return error_create(ERROR_CORRUPT, "its entries have the wrong size");
    TRY(elf_section_contents(image, section, &symbols->entries));
    TRY(elf_section_contents(image, &image->sections[section->link], &symbols->strings));
    if (section->size && !symbols->entries.size)
        return error_create(ERROR_CORRUPT, "it lies outside the file");
    return NULL;
}

static void locate_by_segment(struct elf_symbols *symbols)
{
    const struct elf_image *image = symbols->image;
    symbols->entries = bytes_slice(elf_dynamic_bytes(image, DT_SYMTAB), 0,
                                   elf_dynamic_symbol_count(image) * entry_size(image));
    symbols->strings =
        bytes_slice(elf_dynamic_bytes(image, DT_STRTAB), 0, elf_dynamic_value(image, DT_STRSZ));
}

static struct error *open_table(struct elf_symbols *symbols, uint32_t type)
{
    const struct elf_image *image = symbols->image;
    const struct elf_section *section = elf_image_section_of_type(image, type);
    if (section)
        TRY(locate_by_section(symbols, section));
    else if (type == SHT_DYNSYM && !image->section_count)
        locate_by_segment(symbols);
    symbols->count = symbols->entries.size / entry_size(image);
    if (!symbols->count)
        return NULL;
    if (!symbols->strings.size || symbols->strings.data[symbols->strings.size - 1])
        return error_create(ERROR_CORRUPT, "its string table is cut short");
    if (type != SHT_DYNSYM)
        return NULL;
    symbols->version_indices =
        section ? bytes_of_type(image, SHT_GNU_versym) : elf_dynamic_bytes(image, DT_VERSYM);
    if (!read_versions(symbols, section ? bytes_of_type(image, SHT_GNU_verdef)
                                        : elf_dynamic_bytes(image, DT_VERDEF)))
        return error_create(ERROR_CORRUPT, "its version definitions are cut short");
    return NULL;
}

struct error *elf_symbols_open(const struct elf_image *image, uint32_t type,
                               struct elf_symbols *symbols)
{
    *symbols = (struct elf_symbols){.image = image};
    struct error *error = open_table(symbols, type);
    if (error)
        elf_symbols_free(symbols);
    return error_prefix(error, "%s is damaged", type == SHT_DYNSYM ? ".dynsym" : ".symtab");
}

void elf_symbols_free(struct elf_symbols *symbols)
{
    VECTOR_FREE(&symbols->versions);
    *symbols = (struct elf_symbols){0};
}

struct elf_symbol elf_symbol_at(const struct elf_symbols *symbols, size_t index)
{
    struct elf_symbol symbol = {0};
    if (index >= symbols->count)
        return symbol;
    const struct elf_image *image = symbols->image;
    size_t size = entry_size(image);
    struct cursor cursor =
        cursor_over((struct bytes){symbols->entries.data + index * size, size}, image->big_endian);
    symbol.name_offset = cursor_u32(&cursor);
    if (image->word_size == 4) {
        symbol.value = cursor_u32(&cursor);
        symbol.size = cursor_u32(&cursor);
    }
    uint8_t info = cursor_u8(&cursor);
    symbol.type = ELF64_ST_TYPE(info);
    symbol.binding = ELF64_ST_BIND(info);
    symbol.visibility = ELF64_ST_VISIBILITY(cursor_u8(&cursor));
    symbol.section = cursor_u16(&cursor);
    if (image->word_size == 8) {
        symbol.value = cursor_u64(&cursor);
        symbol.size = cursor_u64(&cursor);
    }
    return symbol;
}

/* Go's names hold import paths, which can hold an "@" that starts no version. */
const char *elf_version_suffix(const char *text)
{
    const char *suffix = strchr(text, '@');
    return suffix && suffix != text && !strpbrk(suffix, "/() ") ? suffix : NULL;
}

struct elf_symbol_name elf_symbol_name(const struct elf_symbols *symbols, size_t index)
{
    const char *text = string_at(symbols, elf_symbol_at(symbols, index).name_offset);
    const char *suffix = elf_version_suffix(text);
    if (suffix) {
        bool old_version = suffix[1] != '@';
        const char *version = suffix + (old_version ? 1 : 2);
        return (struct elf_symbol_name){.text = text,
                                        .length = suffix - text,
                                        .version = *version ? version : NULL,
                                        .old_version = *version && old_version};
    }
    struct elf_symbol_name name = {.text = text, .length = strlen(text)};
    struct bytes entry =
        bytes_slice(symbols->version_indices, index * sizeof(uint16_t), sizeof(uint16_t));
    uint16_t version = entry.size ? load_u16(entry.data, symbols->image->big_endian) : 0;
    if ((size_t)(version & ~VERSION_HIDDEN) < symbols->versions.count)
        name.version = symbols->versions.items[version & ~VERSION_HIDDEN];
    name.old_version = name.version && (version & VERSION_HIDDEN);
    return name;
}
