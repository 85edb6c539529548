/* The names of the functions that DWARF describes, qualified as their symbols would be.
 *
 * A mangled linkage name is demangled. GCC gives none to what has internal linkage, such as
 * lambdas, so those names are put together from the namespaces and types around the declaration. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/vector.h"
#include "formats/dwarf/entries.h"

/* Set the first two members, and leave the rest zero. */
struct dwarf_namer {
    const struct dwarf_handle *handle;
    struct arena *arena; /* For the names. */

    struct map names;          /* By the entry's place in memory. */
    struct map lists;          /* From an entry to its part of `parents`: first << 32 | count. */
    VECTOR(Dwarf_Die) parents; /* Runs of siblings that have children. */
};

void dwarf_namer_free(struct dwarf_namer *namer);

/* For a function or an inlined call. "" if it has no name, and NULL if that cannot be read. */
const char *dwarf_function_name(struct dwarf_namer *namer, Dwarf_Die *die);

/* What the entry and those that it refers to say. */
struct dwarf_declaration {
    const char *name, *linkage_name; /* Either may be "". */
    Dwarf_Die die;                   /* The last entry: the one inside the function's scope. */
};

/* False if a part cannot be read. */
bool dwarf_declaration_of(const struct dwarf_handle *handle, Dwarf_Die *die,
                          struct dwarf_declaration *declaration);
