/* Which unit describes an address. */
#pragma once

#include "formats/dwarf/entries.h"
#include "formats/dwarf/targets.h"

#define NO_UNIT UINT64_MAX

/* Sets roots[i] to the offset of the root entry of the first unit that covers address i, or to
 * NO_UNIT. After an error, the units that were found are still good.
 *
 * .debug_aranges answers where it can. Clang writes none, and a program may mix compilers, so the
 * units that it does not list are then asked about the addresses that are left. */
MUST_USE struct error *dwarf_find_units(const struct dwarf_handle *handle,
                                        const struct dwarf_targets *targets, uint64_t *roots);

MUST_USE struct error *dwarf_unit_open(const struct dwarf_handle *handle, uint64_t root,
                                       struct dwarf_unit *unit);

/* Calls `visit` for each unit but those of types, and ends with its first error. */
MUST_USE struct error *
dwarf_each_unit(const struct dwarf_handle *handle,
                struct error *(*visit)(void *context, struct dwarf_unit *unit), void *context);
