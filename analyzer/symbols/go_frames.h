/* Adds what Go's own table knows to addresses that have their functions' names. Private to the
 * resolver.
 *
 * The table is preferred to DWARF, so that stripping changes no frame. It also knows more: Go's
 * DWARF leaves out what is inlined into wrapper methods. */
#pragma once

#include "analyzer/symbols/resolution.h"
#include "formats/elf/go_frames.h"

/* Set the first three members, and leave the rest zero. */
struct go_lookup {
    const struct go_functions *table;
    const struct resolver_options *options;
    bool has_dwarf;

    size_t next;                        /* The first function that no address has reached. */
    struct go_function_frames function; /* The one that an address was last in. */
};

void go_lookup_free(struct go_lookup *lookup);

/* Addresses must ascend from call to call. False if the address is left to DWARF. */
bool add_go_frames(struct go_lookup *lookup, uint64_t address, struct arena *arena,
                   struct resolved_address *result);
