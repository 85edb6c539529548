/* Adds what DWARF knows to addresses that have their symbols' names. Private to the resolver. */
#pragma once

#include "analyzer/symbols/function_table.h"
#include "analyzer/symbols/resolution.h"

struct wanted_address {
    uint64_t address;
    struct resolved_address *result;
};

/* The table has DWARF. The addresses are distinct and ascending. Frames and problems go to the
 * resolution. */
void add_debug_frames(const struct function_table *table, const struct wanted_address *wanted,
                      size_t count, const struct resolver_options *options,
                      struct resolution *resolution);
