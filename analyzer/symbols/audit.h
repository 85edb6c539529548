/* Cross-checks a file's symbols against its DWARF, its ftrace sites and its BTF.
 *
 * Everything is matched by address range. An ftrace site need not be at its function's start,
 * DWARF may know a name only from a declaration, and only the ELF binding tells what is global. */
#pragma once

#include "analyzer/symbols/function_table.h"
#include "formats/dwarf/linked_files.h"

struct audit_request {
    const struct function_table *table;
    const struct elf_image *image;
    const struct elf_image *kernel; /* For a module's BTF; or NULL. */
    struct dwarf_file_finder finder;
};

struct ftrace_site {
    uint64_t address;
    const char *table;        /* "__mcount_loc" or "__patchable_function_entries". */
    struct function function; /* It has no name if the site belongs to none. */
};

struct audit {
    size_t function_count;
    /* Why a check could not be made; NULL if it was. */
    char *dwarf_unchecked, *btf_unchecked;
    function_list declared_only, without_dwarf, without_btf;
    VECTOR(struct ftrace_site) sites; /* By address. */
};

void audit_run(const struct audit_request *request, struct audit *audit);
void audit_free(struct audit *audit);
