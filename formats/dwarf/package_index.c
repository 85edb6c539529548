#include "formats/dwarf/package_index.h"

#include "base/cursor.h"

enum {
    GNU_VERSION = 2,
    STANDARD_VERSION = 5,
    COLUMN_INFO = 1,
    COLUMN_ABBREV = 3,
    COLUMN_STR_OFFSETS = 6,
    COLUMN_RNGLISTS = 8, /* The GNU format has macros here. */
};

struct package_index {
    bool is_gnu, big_endian;
    uint32_t column_count, unit_count, slot_count;
    struct bytes ids, rows, columns, offsets, sizes;
};

static bool read_index(struct cursor cursor, struct package_index *index)
{
    struct cursor version = cursor;
    index->big_endian = cursor.big_endian;
    index->is_gnu = cursor_u32(&cursor) == GNU_VERSION;
    index->column_count = cursor_u32(&cursor);
    index->unit_count = cursor_u32(&cursor);
    index->slot_count = cursor_u32(&cursor);
    uint64_t cells = (uint64_t)index->column_count * index->unit_count;
    index->ids = cursor_array(&cursor, index->slot_count, sizeof(uint64_t));
    index->rows = cursor_array(&cursor, index->slot_count, sizeof(uint32_t));
    index->columns = cursor_array(&cursor, index->column_count, sizeof(uint32_t));
    index->offsets = cursor_array(&cursor, cells, sizeof(uint32_t));
    index->sizes = cursor_array(&cursor, cells, sizeof(uint32_t));
    return !cursor.failed && (index->is_gnu || cursor_u16(&version) == STANDARD_VERSION);
}

static uint32_t cell(const struct package_index *index, struct bytes table, size_t at)
{
    return load_u32(table.data + at * sizeof(uint32_t), index->big_endian);
}

/* Rows count from 1; 0 means that there is none. */
static uint32_t find_row(const struct package_index *index, uint64_t id)
{
    uint32_t mask = index->slot_count - 1, slot = id & mask, step = (id >> 32 & mask) | 1;
    for (uint32_t tries = 0; tries < index->slot_count; tries++, slot = (slot + step) & mask) {
        uint32_t row = cell(index, index->rows, slot);
        if (!row || load_u64(index->ids.data + slot * sizeof id, index->big_endian) == id)
            return row;
    }
    return 0;
}

static enum dwarf_section section_of_column(const struct package_index *index, uint32_t column)
{
    switch (cell(index, index->columns, column)) {
    case COLUMN_INFO:
        return DEBUG_INFO;
    case COLUMN_ABBREV:
        return DEBUG_ABBREV;
    case COLUMN_STR_OFFSETS:
        return DEBUG_STR_OFFSETS;
    case COLUMN_RNGLISTS:
        return index->is_gnu ? DEBUG_SECTION_COUNT : DEBUG_RNGLISTS;
    default:
        return DEBUG_SECTION_COUNT;
    }
}

bool package_index_narrow(struct bytes bytes, uint64_t id, struct dwarf_sections *sections)
{
    struct package_index index;
    if (!read_index(cursor_over(bytes, sections->big_endian), &index))
        return false;
    uint32_t row = find_row(&index, id);
    if (!row || row > index.unit_count)
        return false;
    for (uint32_t column = 0; column < index.column_count; column++) {
        enum dwarf_section kind = section_of_column(&index, column);
        size_t at = (size_t)(row - 1) * index.column_count + column;
        if (kind != DEBUG_SECTION_COUNT)
            sections->contents[kind] =
                bytes_slice(sections->contents[kind], cell(&index, index.offsets, at),
                            cell(&index, index.sizes, at));
    }
    sections->contents[DEBUG_TYPES] = (struct bytes){0};
    return true;
}
