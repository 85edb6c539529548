/* Compares every row of call frame information with libdw's, in the files that are named as
 * arguments, or else in this program. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "formats/dwarf/cfi_rows.h"
#include "formats/elf/image.h"
#include "tests/support/unit.h"

enum {
    ARM_LINK = 14
};

static char **paths = (char *[]){(char[]){"/proc/self/exe"}, NULL};
static size_t compared_rows;

/* A value as libdw gives it: a DWARF expression. */
struct value {
    Dwarf_Op *operations;
    size_t count;
};

static bool ends_with(struct value value, uint8_t atom)
{
    return value.count && value.operations[value.count - 1].atom == atom;
}

static bool is_cfa_plus(struct value value, int64_t offset)
{
    return value.count == 1U + !!offset && value.operations[0].atom == DW_OP_call_frame_cfa &&
           (!offset || (value.operations[1].atom == DW_OP_plus_uconst &&
                        value.operations[1].number == (uint64_t)offset));
}

/* libdw notes where each operation starts. */
static bool is_expression(struct value value, const struct cfi_section *section, uint32_t place)
{
    struct cursor cursor = cursor_over(section->frames, section->big_endian);
    cursor_seek(&cursor, place);
    struct bytes bytes = cursor_bytes(&cursor, cursor_uleb(&cursor));
    for (size_t i = value.count && value.operations[0].atom == DW_OP_call_frame_cfa;
         i < value.count; i++) {
        const Dwarf_Op *operation = &value.operations[i];
        if (operation->offset >= bytes.size || bytes.data[operation->offset] != operation->atom)
            return false;
    }
    return value.count;
}

static bool cell_agrees(const struct cfi_section *section, const struct cfi_cell *cell,
                        struct value value)
{
    bool is_computed = ends_with(value, DW_OP_stack_value);
    value.count -= is_computed;
    /* libdw's defaults take the stack pointer from the CFA, and Arm's pc from the link register. */
    if (!cell)
        return !value.count || is_computed ||
               (ends_with(value, DW_OP_regx) && value.operations->number == ARM_LINK);
    switch (cell->kind) {
    case CFI_UNDEFINED:
    case CFI_SAME_VALUE:
        return !value.count && !value.operations == (cell->kind == CFI_SAME_VALUE);
    case CFI_AT_CFA:
    case CFI_CFA_PLUS:
        return is_computed == (cell->kind == CFI_CFA_PLUS) && is_cfa_plus(value, cell->offset);
    case CFI_REGISTER_PLUS:
        return value.count == 1 && ends_with(value, DW_OP_regx) &&
               value.operations->number == cell->base;
    default:
        return is_computed == (cell->kind == CFI_EXPRESSION) &&
               is_expression(value, section, cell->base);
    }
}

static bool cfa_agrees(const struct cfi_section *section, struct cfi_cell cfa, Dwarf_Frame *frame)
{
    struct value value;
    assert_int_equal(dwarf_frame_cfa(frame, &value.operations, &value.count), 0);
    if (cfa.kind == CFI_EXPRESSION)
        return is_expression(value, section, cfa.base);
    return value.count == 1 && ends_with(value, DW_OP_bregx) &&
           value.operations->number == cfa.base &&
           value.operations->number2 == (uint64_t)cfa.offset;
}

static void compare_row(Dwarf_CFI *peer, const struct cfi_entry *entry, const struct cfi_row *row,
                        uint64_t address)
{
    Dwarf_Frame *frame;
    if (dwarf_cfi_addrframe(peer, address, &frame))
        fail_msg("%s at %#zx: %s", *paths, (size_t)address, dwarf_errmsg(-1));
    bool is_signal;
    assert_int_equal(dwarf_frame_info(frame, NULL, NULL, &is_signal), entry->return_column);
    assert_int_equal(is_signal, entry->is_signal_frame);
    if (!cfa_agrees(entry->section, row->cfa, frame))
        fail_msg("%s at %#zx: the CFA differs", *paths, (size_t)address);

    const struct cfi_cell *cells[CFI_COLUMNS] = {0};
    for (unsigned i = 0; i < row->count; i++)
        cells[row->cells[i].column] = &row->cells[i];
    for (int column = 0; column < CFI_COLUMNS; column++) {
        Dwarf_Op room[3];
        struct value value;
        assert_int_equal(dwarf_frame_register(frame, column, room, &value.operations, &value.count),
                         0);
        if (!cell_agrees(entry->section, cells[column], value))
            fail_msg("%s at %#zx: column %d differs", *paths, (size_t)address, column);
    }
    free(frame);
}

static void compare_section(Dwarf_CFI *peer, const struct cfi_section *section)
{
    CLEANUP(cfi_table_destroy_cleanup) struct cfi_table *table = cfi_table_create(section);
    for (size_t i = 0; i < cfi_table_count(table); i++) {
        struct cfi_entry entry, found;
        /* Linkers list the entries of empty functions too. */
        if (!cfi_table_get(table, i, &entry))
            continue;
        assert_true(cfi_table_find(table, entry.range.end - 1, &found));
        assert_ptr_equal(found.instructions.data, entry.instructions.data);
        struct cfi_rows rows;
        for (cfi_rows_begin(&rows, &entry); cfi_rows_next(&rows); compared_rows++) {
            compare_row(peer, &entry, &rows.row, rows.row.range.start);
            compare_row(peer, &entry, &rows.row, rows.row.range.end - 1);
        }
        assert_int_equal(rows.row.range.end, entry.range.end);
    }
}

static void compare_file(int fd)
{
    CLEANUP(elf_image_destroy_cleanup) struct elf_image *image = NULL;
    assert_ok(elf_image_open(fd, &image));
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    struct cfi_section section = {.big_endian = image->big_endian, .word_size = image->word_size};
    struct cfi_section debug = section;

    const struct elf_section *frames = elf_image_section(image, ".eh_frame");
    const struct elf_segment *header = elf_image_segment_of_type(image, PT_GNU_EH_FRAME);
    if (frames) {
        section.frames = frames->bytes;
        section.address = frames->address;
        section.header = header ? header->bytes : (struct bytes){0};
        section.header_address = header ? header->address : 0;
        Dwarf_CFI *peer = dwarf_getcfi_elf(elf);
        compare_section(peer, &section);
        dwarf_cfi_end(peer);
    }
    debug.frames = elf_image_contents(image, ".debug_frame");
    debug.is_debug_frame = true;
    if (debug.frames.size) {
        Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
        compare_section(dwarf_getcfi(dwarf), &debug);
        dwarf_end(dwarf);
    }
    elf_end(elf);
}

TEST(every_row_is_what_libdw_gives)
{
    for (; *paths; paths++) {
        int fd = open(*paths, O_RDONLY);
        compare_file(fd);
        close(fd);
    }
    assert_true(compared_rows);
    printf("%zu rows\n", compared_rows);
}

int main(int count, char **arguments)
{
    if (count > 1)
        paths = arguments + 1;
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_row_is_what_libdw_gives)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
