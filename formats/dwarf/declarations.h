/* Where a function or a type is declared: the entry that has its name, and the scopes around it. */
#pragma once

#include "base/hash.h"
#include "base/vector.h"
#include "formats/dwarf/entries.h"

/* What an entry and those that it refers to say. */
struct dwarf_declaration {
    const char *name, *linkage_name; /* Either may be "". */
    Dwarf_Die die;                   /* The last entry: the one inside the function's scope. */
};

/* False if a part cannot be read. */
bool dwarf_declaration_of(const struct dwarf_handle *handle, Dwarf_Die *die,
                          struct dwarf_declaration *declaration);

/* Entries do not point to their parents, so the way down to them is remembered. Zeroed is empty. */
struct dwarf_parents {
    struct map lists;          /* From an entry to its part of `entries`: first << 32 | count. */
    VECTOR(Dwarf_Die) entries; /* Runs of siblings that have children. */
};

void dwarf_parents_free(struct dwarf_parents *parents);

/* The nearest namespace, type or function around an entry. False if there is none: `scope` is then
 * the unit's root. */
bool dwarf_enclosing_scope(struct dwarf_parents *parents, Dwarf_Die *die, Dwarf_Die *scope);

/* Which of its scope's lambdas a closure type of GCC's belongs to, from 1 in the order of the
 * source. 0 for any other type. */
unsigned dwarf_lambda_number(struct dwarf_parents *parents, const struct dwarf_handle *handle,
                             Dwarf_Die *type);

/* A class, structure, union, enumeration or interface. */
bool dwarf_tag_is_type(int tag);
/* The DW_LANG_ constant of the entry's unit, or 0. */
uint64_t dwarf_language_of(Dwarf_Die *die);
bool dwarf_language_is_c(uint64_t language);
bool dwarf_language_is_cpp(uint64_t language);
