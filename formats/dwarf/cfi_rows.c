#include "formats/dwarf/cfi_rows.h"

#include <dwarf.h>

enum {
    PRIMARY_MASK = 0xc0, /* Three opcodes keep an operand in their low six bits. */
    /* Opcodes that are newer than Debian 12's dwarf.h. */
    CFA_AARCH64_SET_RA_STATE = 0x2b,
    CFA_AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c,
    CFA_LLVM_DEF_ASPACE_CFA = 0x30,
    CFA_LLVM_DEF_ASPACE_CFA_SF = 0x31,
};

static void copy_cells(struct cfi_row *to, const struct cfi_row *from)
{
    to->cfa = from->cfa;
    to->count = from->count;
    for (unsigned i = 0; i < from->count; i++)
        to->cells[i] = from->cells[i];
}

/* The row's count if the column has no cell. */
static unsigned place_of(const struct cfi_row *row, uint64_t column)
{
    unsigned at = 0;
    while (at < row->count && row->cells[at].column != column)
        at++;
    return at;
}

static void set_cell(struct cfi_row *row, uint64_t column, enum cfi_kind kind, uint64_t base,
                     uint64_t offset)
{
    if (column >= CFI_COLUMNS)
        return;
    unsigned at = place_of(row, column);
    row->cells[at] = (struct cfi_cell){column, kind, min_u64(base, UINT32_MAX), (int64_t)offset};
    row->count += at == row->count;
}

static void restore_cell(struct cfi_rows *rows, uint64_t column)
{
    struct cfi_row *row = &rows->row;
    unsigned at = place_of(row, column), initial = place_of(&rows->initial, column);
    if (at == row->count)
        return;
    if (initial < rows->initial.count)
        row->cells[at] = rows->initial.cells[initial];
    else
        row->cells[at] = row->cells[--row->count];
}

/* Steps over an expression, and returns its offset in the section. */
static uint64_t take_expression(struct cfi_rows *rows)
{
    struct cursor *program = &rows->program;
    uint64_t offset = program->data - rows->entry->section->frames.data + program->offset;
    cursor_skip(program, cursor_uleb(program));
    return offset;
}

static uint64_t unsigned_offset(struct cfi_rows *rows)
{
    return cursor_uleb(&rows->program) * (uint64_t)rows->entry->data_alignment;
}

static uint64_t signed_offset(struct cfi_rows *rows)
{
    return (uint64_t)cursor_sleb(&rows->program) * (uint64_t)rows->entry->data_alignment;
}

/* The instructions whose first operand is a column. Fails the program for any other. */
static void run_column_instruction(struct cfi_rows *rows, uint8_t opcode)
{
    struct cfi_row *row = &rows->row;
    uint64_t column = cursor_uleb(&rows->program);
    switch (opcode) {
    case DW_CFA_offset_extended:
        set_cell(row, column, CFI_AT_CFA, 0, unsigned_offset(rows));
        break;
    case DW_CFA_offset_extended_sf:
        set_cell(row, column, CFI_AT_CFA, 0, signed_offset(rows));
        break;
    case DW_CFA_GNU_negative_offset_extended:
        set_cell(row, column, CFI_AT_CFA, 0, -unsigned_offset(rows));
        break;
    case DW_CFA_val_offset:
        set_cell(row, column, CFI_CFA_PLUS, 0, unsigned_offset(rows));
        break;
    case DW_CFA_val_offset_sf:
        set_cell(row, column, CFI_CFA_PLUS, 0, signed_offset(rows));
        break;
    case DW_CFA_restore_extended:
        restore_cell(rows, column);
        break;
    case DW_CFA_undefined:
        set_cell(row, column, CFI_UNDEFINED, 0, 0);
        break;
    case DW_CFA_same_value:
        set_cell(row, column, CFI_SAME_VALUE, 0, 0);
        break;
    case DW_CFA_register:
        set_cell(row, column, CFI_REGISTER_PLUS, cursor_uleb(&rows->program), 0);
        break;
    case DW_CFA_expression:
        set_cell(row, column, CFI_AT_EXPRESSION, take_expression(rows), 0);
        break;
    case DW_CFA_val_expression:
        set_cell(row, column, CFI_EXPRESSION, take_expression(rows), 0);
        break;
    default:
        cursor_fail(&rows->program);
    }
}

static void set_cfa_register(struct cfi_rows *rows)
{
    rows->row.cfa.kind = CFI_REGISTER_PLUS;
    rows->row.cfa.base = min_u64(cursor_uleb(&rows->program), UINT32_MAX);
}

/* Any instruction that does not move to another address. */
static void run_instruction(struct cfi_rows *rows, uint8_t opcode)
{
    struct cfi_cell *cfa = &rows->row.cfa;
    switch (opcode & PRIMARY_MASK ?: opcode) {
    case DW_CFA_offset:
        set_cell(&rows->row, opcode & ~PRIMARY_MASK, CFI_AT_CFA, 0, unsigned_offset(rows));
        break;
    case DW_CFA_restore:
        restore_cell(rows, opcode & ~PRIMARY_MASK);
        break;
    case DW_CFA_def_cfa:
        set_cfa_register(rows);
        cfa->offset = (int64_t)cursor_uleb(&rows->program);
        break;
    case DW_CFA_def_cfa_sf:
        set_cfa_register(rows);
        cfa->offset = (int64_t)signed_offset(rows);
        break;
    /* A process has one address space, so the last operand does not matter. */
    case CFA_LLVM_DEF_ASPACE_CFA:
    case CFA_LLVM_DEF_ASPACE_CFA_SF:
        set_cfa_register(rows);
        cfa->offset = (int64_t)(opcode == CFA_LLVM_DEF_ASPACE_CFA ? cursor_uleb(&rows->program)
                                                                  : signed_offset(rows));
        cursor_uleb(&rows->program);
        break;
    case DW_CFA_def_cfa_register:
        set_cfa_register(rows);
        break;
    case DW_CFA_def_cfa_offset:
        cfa->offset = (int64_t)cursor_uleb(&rows->program);
        break;
    case DW_CFA_def_cfa_offset_sf:
        cfa->offset = (int64_t)signed_offset(rows);
        break;
    case DW_CFA_def_cfa_expression:
        /* The offset stays, as in libgcc: assembly code returns to it by naming a register. */
        cfa->kind = CFI_EXPRESSION;
        cfa->base = min_u64(take_expression(rows), UINT32_MAX);
        break;
    case DW_CFA_remember_state:
        if (rows->depth < CFI_REMEMBERED_ROWS)
            copy_cells(&rows->remembered[rows->depth++], &rows->row);
        else
            cursor_fail(&rows->program);
        break;
    case DW_CFA_restore_state:
        if (rows->depth)
            copy_cells(&rows->row, &rows->remembered[--rows->depth]);
        else
            cursor_fail(&rows->program);
        break;
    case DW_CFA_GNU_args_size:
        cursor_uleb(&rows->program);
        break;
    /* Signatures are masked off every return address, so their state does not matter. */
    case CFA_AARCH64_SET_RA_STATE:
        cursor_uleb(&rows->program);
        cursor_sleb(&rows->program);
        break;
    case DW_CFA_AARCH64_negate_ra_state:
    case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC:
    case DW_CFA_nop:
        break;
    default:
        run_column_instruction(rows, opcode);
    }
}

/* Runs instructions up to one that moves on from `address`, and returns where to. */
static uint64_t run_row(struct cfi_rows *rows, uint64_t address)
{
    const struct cfi_entry *entry = rows->entry;
    struct cursor *program = &rows->program;
    while (cursor_left(program)) {
        uint8_t opcode = cursor_u8(program);
        uint64_t steps = 0;
        switch (opcode & PRIMARY_MASK ?: opcode) {
        case DW_CFA_advance_loc:
            steps = opcode & ~PRIMARY_MASK;
            break;
        case DW_CFA_advance_loc1:
        case DW_CFA_advance_loc2:
        case DW_CFA_advance_loc4:
            steps = cursor_uint(program, 1 << (opcode - DW_CFA_advance_loc1));
            break;
        case DW_CFA_MIPS_advance_loc8:
            steps = cursor_u64(program);
            break;
        case DW_CFA_set_loc:
            return cfi_read_pointer(entry->section, program, entry->pointer_encoding);
        default:
            run_instruction(rows, opcode);
        }
        if (steps)
            return address + steps * entry->code_alignment;
    }
    return entry->range.end;
}

void cfi_rows_begin(struct cfi_rows *rows, const struct cfi_entry *entry)
{
    rows->entry = entry;
    rows->depth = rows->row.count = rows->initial.count = 0;
    rows->row.cfa = (struct cfi_cell){.kind = CFI_UNDEFINED};
    rows->row.range = (struct range){entry->range.start, entry->range.start};

    rows->program = cursor_over(entry->initial_instructions, entry->section->big_endian);
    run_row(rows, entry->range.start);
    copy_cells(&rows->initial, &rows->row);
    if (!rows->program.failed)
        rows->program = cursor_over(entry->instructions, entry->section->big_endian);
}

bool cfi_rows_next(struct cfi_rows *rows)
{
    uint64_t start = rows->row.range.end, end = start;
    if (start >= rows->entry->range.end)
        return false;
    while (end == start)
        end = min_u64(run_row(rows, start), rows->entry->range.end);
    rows->row.range = (struct range){start, end};
    return !rows->program.failed && end > start;
}

bool cfi_rows_find(struct cfi_rows *rows, const struct cfi_entry *entry, uint64_t address)
{
    cfi_rows_begin(rows, entry);
    while (cfi_rows_next(rows))
        if (address < rows->row.range.end)
            return address >= rows->row.range.start;
    return false;
}
