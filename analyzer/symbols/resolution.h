/* What the resolver is asked for, and what it gives. */
#pragma once

#include "base/arena.h"
#include "base/frame.h"
#include "base/hash.h"
#include "base/vector.h"
#include "formats/dwarf/linked_files.h"

/* Zeroed means inlined frames, no lines, one thread, and no other files. */
struct resolver_options {
    bool no_inline, lines, symbol_versions, signatures;
    unsigned threads;
    struct dwarf_file_finder finder;
    struct sparse_info *sparse_info; /* Optional. For one lookup at a time. */
};

/* The outermost frame is named from the symbol table, so that its name is the same with and without
 * inlined frames. It is named from DWARF where the symbol is that of another function, folded with
 * the one that DWARF describes, and where there is no symbol. Without either its name is NULL.
 * Inlined frames always have a name. */
struct resolved_address {
    uint64_t function_start;           /* Of the outermost frame, if it has a name. */
    const struct object_frame *frames; /* Outermost first. */
    uint32_t frame_count;              /* At least 1. */
    uint32_t problem;                  /* Why DWARF gave less: an index in `problems`, or NO_ID. */
};

/* Zeroed is empty. It owns all its strings. */
struct resolution {
    struct resolved_address *addresses; /* In the order given. */
    VECTOR(struct dwarf_problem) problems;
    struct arena arena;
    VECTOR(struct arena) thread_arenas;
};

void resolution_free(struct resolution *resolution);
