#include "formats/elf/gopclntab.h"

#include "base/cursor.h"
#include "base/memory.h"
#include "formats/elf/relocations.h"

#define MAGIC_GO_1_2 0xfffffffbu
#define MAGIC_GO_1_16 0xfffffffau
#define MAGIC_GO_1_18 0xfffffff0u
#define MAGIC_GO_1_20 0xfffffff1u

enum {
    PREAMBLE_SIZE = 8,   /* The magic, two zeros, the instruction size and the pointer size. */
    TEXT_START_WORD = 2, /* After the counts of functions and files. */
    UNUSED_OFFSETS = 3,  /* Those of the units, the files and the per-address values. */
};

static struct bytes bytes_from(struct bytes whole, uint64_t offset)
{
    return bytes_slice(whole, offset, whole.size - offset);
}

static struct error *parse(struct bytes bytes, bool big_endian, struct go_functions *table)
{
    struct cursor cursor = cursor_over(bytes, big_endian);
    uint32_t magic = cursor_u32(&cursor);
    uint16_t zeros = cursor_u16(&cursor);
    cursor_skip(&cursor, 1);
    uint8_t word_size = cursor_u8(&cursor);
    bool relative = magic == MAGIC_GO_1_18 || magic == MAGIC_GO_1_20;
    if ((!relative && magic != MAGIC_GO_1_16 && magic != MAGIC_GO_1_2) || zeros ||
        (word_size != 4 && word_size != 8))
        return error_create(ERROR_UNSUPPORTED, ".gopclntab has an unknown format (%#x)", magic);

    *table = (struct go_functions){.records = bytes,
                                   .names = bytes,
                                   .field_size = relative ? sizeof(uint32_t) : word_size,
                                   .relative = relative,
                                   .big_endian = big_endian};
    uint64_t count = cursor_uint(&cursor, word_size);
    if (magic != MAGIC_GO_1_2) {
        cursor_skip(&cursor, word_size);
        if (relative)
            table->text_start = cursor_uint(&cursor, word_size);
        table->names = bytes_from(bytes, cursor_uint(&cursor, word_size));
        cursor_skip(&cursor, UNUSED_OFFSETS * word_size);
        cursor_seek(&cursor, cursor_uint(&cursor, word_size));
        table->records = bytes_from(bytes, cursor.offset);
    }
    table->entries = cursor_array(&cursor, 2 * count + 1, table->field_size);
    if (cursor.failed || count > bytes.size)
        return error_create(ERROR_CORRUPT, ".gopclntab is cut short");
    table->count = count;
    return NULL;
}

struct error *go_functions_parse(struct bytes bytes, bool big_endian, struct go_functions *table)
{
    struct error *error = parse(bytes, big_endian, table);
    if (error)
        *table = (struct go_functions){0};
    return error;
}

static uint64_t field_at(const struct go_functions *table, struct bytes bytes, uint64_t offset)
{
    struct cursor cursor = cursor_over(bytes_from(bytes, offset), table->big_endian);
    return cursor_uint(&cursor, table->field_size);
}

static uint64_t entry_field(const struct go_functions *table, size_t number)
{
    return field_at(table, table->entries, number * table->field_size);
}

struct range go_function_range(const struct go_functions *table, size_t index)
{
    return (struct range){table->text_start + entry_field(table, 2 * index),
                          table->text_start + entry_field(table, 2 * index + 2)};
}

const char *go_function_name(const struct go_functions *table, size_t index)
{
    struct cursor record = cursor_over(
        bytes_from(table->records, entry_field(table, 2 * index + 1)), table->big_endian);
    if (cursor_uint(&record, table->field_size) != entry_field(table, 2 * index))
        return "";
    struct cursor name = cursor_over(bytes_from(table->names, cursor_u32(&record)), false);
    return record.failed ? "" : cursor_string(&name);
}

static struct error *open_at(const struct elf_image *image, const struct elf_section *section,
                             size_t offset, struct go_functions *table)
{
    TRY(go_functions_parse(bytes_from(section->bytes, offset), image->big_endian, table));
    if (table->text_start || !table->relative)
        return NULL;
    size_t place = offset + PREAMBLE_SIZE + TEXT_START_WORD * image->word_size;
    AUTO_FREE uint64_t *relocated = elf_read_pointers(image, section, place, 1);
    const struct elf_section *text = elf_image_section(image, ".text");
    table->text_start = relocated && *relocated ? *relocated : text ? text->address : 0;
    return NULL;
}

/* An external linker merges the table of a position-independent program into other data. */
static void search(const struct elf_image *image, const struct elf_section *section,
                   struct go_functions *table)
{
    for (size_t at = 0; at + PREAMBLE_SIZE < section->bytes.size; at += image->word_size) {
        if (load_u32(section->bytes.data + at, image->big_endian) < MAGIC_GO_1_18)
            continue;
        error_destroy(open_at(image, section, at, table));
        if (table->count && *go_function_name(table, table->count - 1))
            return;
    }
    *table = (struct go_functions){0};
}

struct error *go_functions_open(const struct elf_image *image, struct go_functions *table)
{
    *table = (struct go_functions){0};
    const struct elf_section *section = elf_image_section(image, ".gopclntab");
    if (!section)
        section = elf_image_section(image, ".data.rel.ro.gopclntab");
    if (section)
        return section->type == SHT_NOBITS ? NULL : open_at(image, section, 0, table);
    section = elf_image_section(image, ".data.rel.ro");
    if (section && elf_image_section(image, ".go.buildinfo"))
        search(image, section, table);
    return NULL;
}
