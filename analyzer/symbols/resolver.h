/* From addresses in one ELF file to frames: the function, what is inlined there, and lines.
 *
 * Give it all of a file's addresses at once. Debug info is opened for the call and released after
 * it, and each unit that was hit is read once. Calls may run on several threads at a time. */
#pragma once

#include "analyzer/symbols/function_table.h"
#include "base/arena.h"
#include "base/frame.h"
#include "base/hash.h"
#include "base/vector.h"
#include "formats/dwarf/linked_files.h"

/* Zeroed means inlined frames, no lines, one thread, and no other files. */
struct resolver_options {
    bool no_inline, lines, symbol_versions;
    unsigned threads;
    struct dwarf_file_finder finder;
};

/* The outermost frame has its symbol's name, so that it is the same with and without inlined
 * frames; failing that DWARF's; failing that NULL. No other frame's is NULL. */
struct resolved_address {
    uint64_t function_start;           /* Of the outermost frame, if it has a name. */
    const struct object_frame *frames; /* Outermost first. */
    uint32_t frame_count;              /* At least 1. */
    uint32_t problem;                  /* What cost it inlined frames or lines, or NO_ID. */
};

/* Zeroed is empty. It owns all its strings. */
struct resolution {
    struct resolved_address *addresses; /* In the order given. */
    VECTOR(struct dwarf_problem) problems;
    struct arena arena;
    VECTOR(struct arena) thread_arenas;
};

/* The addresses are distinct and ascending. For a caller, pass the return address minus one. */
void resolve_addresses(const struct function_table *table, const uint64_t *addresses, size_t count,
                       const struct resolver_options *options, struct resolution *resolution);
void resolution_free(struct resolution *resolution);
