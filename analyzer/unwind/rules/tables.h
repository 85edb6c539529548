/* What the sources of unwind rules read in one file: its image, its CFI and its code. They are
 * opened on first use, by any thread. Addresses are object addresses. */
#pragma once

#include "analyzer/objects/object.h"
#include "analyzer/unwind/rules/source.h"
#include "base/parallel.h"
#include "formats/elf/gopclntab.h"

/* Set `object` and zero the rest. */
struct unwind_tables {
    struct object *object;
    /* These hold once unwind_tables_open() has returned true. */
    const struct arch *arch;
    const struct elf_image *image;
    struct code *code;

    /* Private to tables.c. */
    struct once opened, debug_frame_opened, go_functions_opened;
    struct go_functions go_functions;
    struct cfi_table *eh_frame, *debug_frame;
};

/* False unless the object's file was found and is for a supported architecture. */
bool unwind_tables_open(struct unwind_tables *tables);
void unwind_tables_free(struct unwind_tables *tables);

/* The rest need opened tables. */

/* The query for an address. It points into `fde`. */
struct rule_query unwind_tables_query(struct unwind_tables *tables, uint64_t address, bool in_call,
                                      struct cfi_entry *fde);
/* The FDE that covers an address, from .eh_frame or else from .debug_frame. */
bool unwind_tables_find_cfi(struct unwind_tables *tables, uint64_t address,
                            struct cfi_entry *entry);
/* The function around an address: from its FDE, its symbol, or code analysis. */
bool unwind_tables_function_at(struct unwind_tables *tables, uint64_t address,
                               struct range *function);
