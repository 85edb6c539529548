/* .debug_cu_index: where each unit's share of the sections lies in a .dwp file. Both the GNU format
 * and that of DWARF 5 are read. */
#pragma once

#include "formats/dwarf/sections.h"

/* Narrows the package's sections to those of the unit with this id. False if the index lacks the
 * unit, or is damaged. */
bool package_index_narrow(struct bytes index, uint64_t id, struct dwarf_sections *sections);
