/* The function that each address is in, and the calls that were inlined there. */
#pragma once

#include "base/vector.h"
#include "formats/dwarf/entries.h"
#include "formats/dwarf/targets.h"

struct dwarf_scope {
    Dwarf_Die die;
    uint32_t parent; /* What it is inlined into; NO_ID for a function. */
    uint32_t depth;  /* The number of its ancestors. */
    uint64_t start;  /* Of the first of its ranges. */
};

struct dwarf_scopes {
    VECTOR(struct dwarf_scope) all;
    uint32_t *innermost; /* For each address; NO_ID if no function covers it. */
};

/* Only the functions that hold an address are entered. What an address gets does not depend on
 * which others are asked for. Free the scopes also after a failure. */
MUST_USE struct error *dwarf_scopes_find(struct dwarf_unit *unit,
                                         const struct dwarf_targets *targets,
                                         struct dwarf_scopes *scopes);
void dwarf_scopes_free(struct dwarf_scopes *scopes);
