/* Runs a line number program of DWARF 2 to 5 for a set of addresses.
 *
 * libdw sorts the rows of all sequences into one table. That mixes the rows of functions that the
 * linker dropped with those of real code, and loses which sequence a row at a border belongs to. */
#pragma once

#include "base/cursor.h"
#include "formats/dwarf/targets.h"

struct line_row {
    uint32_t file; /* An index into the program's files. */
    uint32_t line; /* 0: none. */
};

/* The cursor is at the program's header. Sets rows[i], which start zeroed, for each address i that
 * the program covers. False if it is damaged. */
bool line_program_run(struct cursor cursor, const struct dwarf_targets *targets,
                      struct line_row *rows);
