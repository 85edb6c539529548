/* Runs the instructions of a CFI entry. They describe a table with a row for each stretch of code,
 * and a column for each register. One interpreter serves all architectures. */
#pragma once

#include "formats/dwarf/cfi.h"

enum {
    /* Higher columns are vector and status registers, which no address depends on. */
    CFI_COLUMNS = 68,
    CFI_REMEMBERED_ROWS = 8, /* Compilers nest DW_CFA_remember_state one deep. */
};

enum cfi_kind {
    CFI_UNDEFINED,
    CFI_SAME_VALUE,
    CFI_AT_CFA,        /* memory[CFA + offset] */
    CFI_CFA_PLUS,      /* CFA + offset */
    CFI_REGISTER_PLUS, /* register[base] + offset */
    CFI_AT_EXPRESSION, /* The expression's length and operations are at `base` in the section. */
    CFI_EXPRESSION,
};

struct cfi_cell {
    uint8_t column;
    uint8_t kind; /* enum cfi_kind */
    uint32_t base;
    int64_t offset;
};

/* A column with no cell has the architecture's default. */
struct cfi_row {
    struct range range;
    struct cfi_cell cfa;
    unsigned count;
    struct cfi_cell cells[CFI_COLUMNS];
};

struct cfi_rows {
    struct cfi_row row; /* The current one. The rest is private. */
    const struct cfi_entry *entry;
    struct cursor program;
    struct cfi_row initial, remembered[CFI_REMEMBERED_ROWS];
    unsigned depth;
};

/* Starts before the first row. The entry must outlive the iteration. */
void cfi_rows_begin(struct cfi_rows *rows, const struct cfi_entry *entry);
/* Moves to the next row. False after the last, or at an instruction that cannot be run. */
bool cfi_rows_next(struct cfi_rows *rows);
/* Begins, and moves to the row that holds the address. */
bool cfi_rows_find(struct cfi_rows *rows, const struct cfi_entry *entry, uint64_t address);
