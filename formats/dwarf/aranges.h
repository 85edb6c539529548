/* .debug_aranges: which unit covers which addresses. libdw's reader needs .debug_info too, and
 * allocates each range on its own. */
#pragma once

#include "base/hash.h"
#include "formats/dwarf/targets.h"

#define NO_LISTED_UNIT UINT64_MAX

/* Sets units[i] to the offset of the first unit that is listed for address i, or to NO_LISTED_UNIT.
 * Adds the offset of every unit that is listed to `listed`. A damaged list counts as none. */
void dwarf_read_aranges(struct bytes aranges, bool big_endian, const struct dwarf_targets *targets,
                        uint64_t *units, struct map *listed);
