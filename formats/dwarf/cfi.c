#include "formats/dwarf/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/vector.h"

enum {
    ENCODING_FORMAT = 0x0f,
    ENCODING_BASE = 0x70,
    HEADER_VERSION = 1,
    HEADER_ROW_SIZE = 8,
};

struct index_row {
    uint64_t start, offset;
};

/* The rows are the header's own where it has the usual form, and otherwise in `index`. */
struct cfi_table {
    struct cfi_section section;
    size_t count;
    struct bytes header_rows;
    VECTOR(struct index_row) index;
};

static uint64_t to_word(const struct cfi_section *section, uint64_t value)
{
    return section->word_size == 4 ? (uint32_t)value : value;
}

static uint64_t read_number(const struct cfi_section *section, struct cursor *cursor,
                            uint8_t encoding)
{
    switch (encoding & ENCODING_FORMAT) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_signed:
        return cursor_uint(cursor, section->word_size);
    case DW_EH_PE_uleb128:
        return cursor_uleb(cursor);
    case DW_EH_PE_sleb128:
        return cursor_sleb(cursor);
    case DW_EH_PE_udata2:
        return cursor_u16(cursor);
    case DW_EH_PE_sdata2:
        return (int16_t)cursor_u16(cursor);
    case DW_EH_PE_udata4:
        return cursor_u32(cursor);
    case DW_EH_PE_sdata4:
        return (int32_t)cursor_u32(cursor);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(cursor);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

/* `here` is the address of the pointer itself. */
static uint64_t read_pointer_at(const struct cfi_section *section, struct cursor *cursor,
                                uint8_t encoding, uint64_t here)
{
    uint64_t value = read_number(section, cursor, encoding);
    if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
        value += here;
    else if ((encoding & ENCODING_BASE) != DW_EH_PE_absptr)
        cursor_fail(cursor);
    return to_word(section, value);
}

uint64_t cfi_read_pointer(const struct cfi_section *section, struct cursor *cursor,
                          uint8_t encoding)
{
    uint64_t offset = (uintptr_t)cursor->data - (uintptr_t)section->frames.data + cursor->offset;
    return read_pointer_at(section, cursor, encoding, section->address + offset);
}

static struct bytes bytes_between(const uint8_t *start, const uint8_t *end)
{
    return start && start <= end ? (struct bytes){start, end - start} : (struct bytes){0};
}

/* Whether the entry at offset, with its length field, lies wholly in the section. */
static bool entry_extent(const struct cfi_section *section, uint64_t offset, uint64_t *next)
{
    struct cursor cursor = cursor_over(section->frames, section->big_endian);
    cursor_seek(&cursor, offset);
    uint64_t length = cursor_u32(&cursor);
    if (length == UINT32_MAX)
        length = cursor_u64(&cursor);
    cursor_skip(&cursor, length);
    *next = cursor.offset;
    return !cursor.failed;
}

static bool split_entry(const struct cfi_section *section, uint64_t offset, Dwarf_CFI_Entry *entry)
{
    const unsigned char ident[EI_NIDENT] = {
        [EI_CLASS] = section->word_size == 4 ? ELFCLASS32 : ELFCLASS64,
        [EI_DATA] = section->big_endian ? ELFDATA2MSB : ELFDATA2LSB,
    };
    Elf_Data data = {.d_buf = (void *)section->frames.data, .d_size = section->frames.size};
    uint64_t end;
    Dwarf_Off next;
    return entry_extent(section, offset, &end) &&
           dwarf_next_cfi(ident, &data, !section->is_debug_frame, offset, &next, entry) == 0;
}

static bool read_augmentation(const Dwarf_CIE *cie, struct cfi_entry *entry)
{
    const struct cfi_section *section = entry->section;
    struct bytes bytes = {cie->augmentation_data, cie->augmentation_data_size};
    struct cursor data = cursor_over(bytes, section->big_endian);
    for (const char *letter = cie->augmentation; *letter; letter++) {
        switch (*letter) {
        case 'R':
            entry->pointer_encoding = cursor_u8(&data);
            break;
        case 'P':
            read_number(section, &data, cursor_u8(&data));
            break;
        case 'L':
            cursor_skip(&data, 1);
            break;
        case 'S':
            entry->is_signal_frame = true;
            break;
        case 'z':
        case 'B': /* AArch64: signed with the B key. */
        case 'G': /* AArch64: tagged memory. */
            break;
        default:
            return false;
        }
    }
    return !data.failed;
}

static bool read_entry(const struct cfi_section *section, uint64_t offset, struct cfi_entry *entry)
{
    Dwarf_CFI_Entry own, common;
    if (!split_entry(section, offset, &own) || dwarf_cfi_cie_p(&own) ||
        !split_entry(section, own.fde.CIE_pointer, &common) || !dwarf_cfi_cie_p(&common))
        return false;
    const Dwarf_CIE *cie = &common.cie;
    *entry = (struct cfi_entry){
        .section = section,
        .initial_instructions =
            bytes_between(cie->initial_instructions, cie->initial_instructions_end),
        .code_alignment = cie->code_alignment_factor,
        .data_alignment = cie->data_alignment_factor,
        .return_column = cie->return_address_register,
    };
    if (!read_augmentation(cie, entry))
        return false;

    struct cursor body =
        cursor_over(bytes_between(own.fde.start, own.fde.end), section->big_endian);
    entry->range.start = cfi_read_pointer(section, &body, entry->pointer_encoding);
    entry->range.end = entry->range.start + read_number(section, &body, entry->pointer_encoding);
    if (cie->augmentation[0] == 'z')
        cursor_skip(&body, cursor_uleb(&body));
    entry->instructions = cursor_bytes(&body, cursor_left(&body));
    return !body.failed && entry->range.start < entry->range.end;
}

/* Leaves the cursor after the pointer to .eh_frame. */
static uint64_t read_header_start(const struct cfi_section *section, struct cursor *header,
                                  uint8_t *count_encoding, uint8_t *row_encoding)
{
    *header = cursor_over(section->header, section->big_endian);
    if (cursor_u8(header) != HEADER_VERSION)
        cursor_fail(header);
    uint8_t encoding = cursor_u8(header);
    *count_encoding = cursor_u8(header);
    *row_encoding = cursor_u8(header);
    return read_pointer_at(section, header, encoding, section->header_address + header->offset);
}

bool cfi_frames_address(const struct cfi_section *section, uint64_t *address)
{
    struct cursor header;
    uint8_t count_encoding, row_encoding;
    *address = read_header_start(section, &header, &count_encoding, &row_encoding);
    return !header.failed;
}

static bool use_header(struct cfi_table *table)
{
    struct cursor header;
    uint8_t count_encoding, row_encoding;
    read_header_start(&table->section, &header, &count_encoding, &row_encoding);
    uint64_t count = read_number(&table->section, &header, count_encoding);
    struct bytes rows = cursor_array(&header, count, HEADER_ROW_SIZE);
    if (header.failed || !count || row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return false;
    table->header_rows = rows;
    table->count = count;
    return true;
}

static int compare_rows(const void *left, const void *right)
{
    const struct index_row *a = left, *b = right;
    return COMPARE(a->start, b->start) ?: COMPARE(a->offset, b->offset);
}

static void build_index(struct cfi_table *table)
{
    uint64_t next;
    for (uint64_t offset = 0; entry_extent(&table->section, offset, &next); offset = next) {
        struct cfi_entry entry;
        /* Linkers leave the entries of discarded functions behind, at address 0. */
        if (read_entry(&table->section, offset, &entry) && entry.range.start)
            VECTOR_PUSH(&table->index, (struct index_row){entry.range.start, offset});
    }
    VECTOR_SORT(&table->index, compare_rows);
    table->count = table->index.count;
}

struct cfi_table *cfi_table_create(const struct cfi_section *section)
{
    struct cfi_table *table = NEW(struct cfi_table);
    table->section = *section;
    if (!use_header(table))
        build_index(table);
    return table;
}

void cfi_table_destroy(struct cfi_table *table)
{
    if (table)
        VECTOR_FREE(&table->index);
    free(table);
}

static inline const void *row_address(const struct cfi_table *table, size_t index)
{
    if (!table->header_rows.data)
        return &table->index.items[index];
    return table->header_rows.data + index * HEADER_ROW_SIZE;
}

static inline struct index_row row_at(const struct cfi_table *table, size_t index)
{
    if (!table->header_rows.data)
        return table->index.items[index];
    const struct cfi_section *section = &table->section;
    const uint8_t *row = row_address(table, index);
    uint64_t start = section->header_address + (int32_t)load_u32(row, section->big_endian);
    uint64_t entry = section->header_address + (int32_t)load_u32(row + 4, section->big_endian);
    return (struct index_row){to_word(section, start), to_word(section, entry - section->address)};
}

size_t cfi_table_count(const struct cfi_table *table)
{
    return table->count;
}

bool cfi_table_get(const struct cfi_table *table, size_t index, struct cfi_entry *entry)
{
    return read_entry(&table->section, row_at(table, index).offset, entry);
}

bool cfi_table_find(const struct cfi_table *table, uint64_t address, struct cfi_entry *entry)
{
    if (!table->count)
        return false;
    size_t last = 0;
    for (size_t span = table->count; span > 1; span -= span / 2) {
        /* A large table is not in the cache, so the rows of the next two steps are loaded too. */
        for (size_t eighth = 1; span > 32 && eighth < 8; eighth += 2)
            __builtin_prefetch(row_address(table, last + span * eighth / 8));
        last += row_at(table, last + span / 2).start <= address ? span / 2 : 0;
    }
    /* An empty function's entry can share its start with the one that is wanted. */
    return (cfi_table_get(table, last, entry) || (last && cfi_table_get(table, last - 1, entry))) &&
           range_contains(entry->range, address);
}
