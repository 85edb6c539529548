/* The names of the functions that DWARF describes, each spelled once. */
#pragma once

#include "base/arena.h"
#include "formats/dwarf/declarations.h"

/* Set the first three members, and leave the rest zero. */
struct dwarf_namer {
    const struct dwarf_handle *handle;
    struct arena *arena; /* For the names. */
    bool signatures;

    struct map names; /* By the entry's place in memory. */
    struct dwarf_parents parents;
};

void dwarf_namer_free(struct dwarf_namer *namer);

/* For a function or an inlined call. "" if it has no name, and NULL if that cannot be read. */
const char *dwarf_function_name(struct dwarf_namer *namer, Dwarf_Die *die);

/* Calls `found` for each function that a unit defines out of line, even if its code was then
 * dropped or folded. It does not look inside types and functions, and stops where the unit is
 * damaged. */
void dwarf_each_definition(struct dwarf_unit *unit,
                           void (*found)(void *context, Dwarf_Die *function), void *context);
