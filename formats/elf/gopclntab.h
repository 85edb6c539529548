/* The table of functions that Go's runtime keeps for its tracebacks, and that stripping therefore
 * leaves. The formats of Go 1.2, 1.16, 1.18 and 1.20 are read. Go defines them in
 * runtime/symtab.go (pcHeader) and runtime/runtime2.go (_func). */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

/* Zeroed is a table without functions. */
struct go_functions {
    size_t count;
    struct bytes entries; /* (start, offset of the record) for each function, then the last end. */
    struct bytes records, names;
    struct bytes unit_files, file_names, pc_values; /* Go's cutab, filetab and pctab. From 1.16. */
    struct bytes funcdata; /* Go's go:func.*, which holds the inline trees. Empty if not found. */
    uint64_t text_start;   /* What starts count from, if they are relative. */
    uint8_t field_size, instruction_size;
    bool relative;        /* From Go 1.18. */
    bool has_start_lines; /* From Go 1.20, which also shortened the entries of inline trees. */
    bool big_endian;
};

/* From the table's bytes alone: `text_start` is as stored, and `funcdata` is empty. go_module.h
 * finds the table in a program, and completes it. */
MUST_USE struct error *go_functions_parse(struct bytes bytes, bool big_endian,
                                          struct go_functions *table);

struct range go_function_range(const struct go_functions *table, size_t index);
/* The function's _func record, from its second field on. Failed if the record is damaged. */
struct cursor go_function_record(const struct go_functions *table, size_t index);
/* "" if the record is damaged. */
const char *go_function_name(const struct go_functions *table, size_t index);
/* The name at an offset in `names`, or "". */
const char *go_name_at(const struct go_functions *table, uint32_t offset);
