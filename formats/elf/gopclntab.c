#include "formats/elf/gopclntab.h"

#define MAGIC_GO_1_2 0xfffffffbu
#define MAGIC_GO_1_16 0xfffffffau
#define MAGIC_GO_1_18 0xfffffff0u
#define MAGIC_GO_1_20 0xfffffff1u

static struct error *parse(struct bytes bytes, bool big_endian, struct go_functions *table)
{
    struct cursor cursor = cursor_over(bytes, big_endian);
    uint32_t magic = cursor_u32(&cursor);
    uint16_t zeros = cursor_u16(&cursor);
    uint8_t instruction_size = cursor_u8(&cursor);
    uint8_t word_size = cursor_u8(&cursor);
    bool relative = magic == MAGIC_GO_1_18 || magic == MAGIC_GO_1_20;
    if ((!relative && magic != MAGIC_GO_1_16 && magic != MAGIC_GO_1_2) || zeros ||
        (word_size != 4 && word_size != 8))
        return error_create(ERROR_UNSUPPORTED, ".gopclntab has an unknown format (%#x)", magic);

    *table = (struct go_functions){.records = bytes,
                                   .names = bytes,
                                   .field_size = relative ? sizeof(uint32_t) : word_size,
                                   .instruction_size = instruction_size,
                                   .relative = relative,
                                   .has_start_lines = magic == MAGIC_GO_1_20,
                                   .big_endian = big_endian};
    uint64_t count = cursor_uint(&cursor, word_size);
    if (magic != MAGIC_GO_1_2) {
        cursor_skip(&cursor, word_size);
        if (relative)
            table->text_start = cursor_uint(&cursor, word_size);
        table->names = bytes_from(bytes, cursor_uint(&cursor, word_size));
        table->unit_files = bytes_from(bytes, cursor_uint(&cursor, word_size));
        table->file_names = bytes_from(bytes, cursor_uint(&cursor, word_size));
        table->pc_values = bytes_from(bytes, cursor_uint(&cursor, word_size));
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

struct cursor go_function_record(const struct go_functions *table, size_t index)
{
    struct cursor record = cursor_over(
        bytes_from(table->records, entry_field(table, 2 * index + 1)), table->big_endian);
    if (cursor_uint(&record, table->field_size) != entry_field(table, 2 * index))
        cursor_fail(&record);
    return record;
}

const char *go_name_at(const struct go_functions *table, uint32_t offset)
{
    return bytes_string_at(table->names, offset);
}

const char *go_function_name(const struct go_functions *table, size_t index)
{
    struct cursor record = go_function_record(table, index);
    uint32_t offset = cursor_u32(&record);
    return record.failed ? "" : go_name_at(table, offset);
}
