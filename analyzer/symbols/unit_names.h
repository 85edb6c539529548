/* Reconciles the names in one unit of DWARF with the symbol table. Private to the resolver.
 *
 * The two disagree in three ways. GCC gives functions of internal linkage no mangled name, so an
 * inlined copy would be spelled unlike the symbol of an out-of-line copy. A function may have
 * aliases, and the public one is shown. And identical code folding (ICF) leaves the symbols of
 * different functions at one address, of which DWARF describes only one. */
#pragma once

#include "analyzer/symbols/function_table.h"
#include "base/parallel.h"
#include "formats/dwarf/function_names.h"

/* The functions that a file's C units define, as hashes of their names. The threads that read units
 * share it, and the first that needs it fills it. Zeroed is not yet filled. */
struct c_definitions {
    struct once filled;
    struct map names;
};

/* Set the first five members, and leave the rest zero. */
struct unit_names {
    struct dwarf_unit *unit;
    struct dwarf_namer *namer;
    const struct function_table *symbols;
    struct c_definitions *c_definitions;
    const struct dwarf_handle *main_handle; /* Unlike the unit's, never that of a .dwo file. */

    bool has_read_definitions;
    struct map definitions; /* Hashes of the names of the functions that the unit defines. */
    struct map copies;      /* From a function's declaration to an out-of-line copy's address. */
    struct map inlined;     /* From the abstract origin of inlined calls to their name. */
};

void unit_names_free(struct unit_names *names);

/* The name of an inlined call. "" if it has none, and NULL if that cannot be read. */
const char *unit_inlined_name(struct unit_names *names, Dwarf_Die *call);

/* If the symbol that is preferred at an address belongs to another function, which was folded with
 * this one, this function's name. Otherwise NULL. */
const char *unit_folded_name(struct unit_names *names, Dwarf_Die *function, uint64_t address);
