/* From addresses in one ELF file to frames: the function, what is inlined there, and lines.
 *
 * Give it all of a file's addresses at once. Debug info is opened for the call and released after
 * it, and each unit that was hit is read once. Calls may run on several threads at a time. */
#pragma once

#include "analyzer/symbols/function_table.h"
#include "analyzer/symbols/resolution.h"

/* The addresses are distinct and ascending. For a caller, pass the return address minus one. */
void resolve_addresses(const struct function_table *table, const uint64_t *addresses, size_t count,
                       const struct resolver_options *options, struct resolution *resolution);
