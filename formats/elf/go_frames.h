/* Inlined frames, files and lines from the table of a program of Go 1.18 or later. */
#pragma once

#include "base/frame.h"
#include "base/vector.h"
#include "formats/elf/gopclntab.h"

/* A decoded pc-value table. Each value holds from the end of the run before it. */
typedef VECTOR(struct go_pc_run {
    uint64_t end; /* From the function's start. First, for base/sorted.h. */
    int32_t value;
}) go_pc_runs;

/* The tables of one function. Zeroed gives no frames. */
struct go_function_frames {
    const struct go_functions *table;
    struct range range;
    go_pc_runs files, lines, inline_indices;
    uint32_t first_file;      /* Of the function's unit, as an index into `unit_files`. */
    struct bytes inline_tree; /* To the end of the funcdata, since its length is not stored. */
};

/* Replaces what `frames` held. */
void go_function_frames_read(const struct go_functions *table, size_t index,
                             struct go_function_frames *frames);
void go_function_frames_free(struct go_function_frames *frames);

enum {
    /* Go's inlining budget ends a chain of calls long before this. */
    GO_MAX_FRAMES = 128
};

/* Fills `found`, innermost first, and returns how many: 0 if the tables do not tell. The last frame
 * is the function itself, and gets no name. The strings are the table's. */
size_t go_frames_at(const struct go_function_frames *frames, uint64_t address,
                    struct object_frame found[static GO_MAX_FRAMES]);

/* What Go's own tracebacks know of a function's stack frame. */
struct go_stack_use {
    uint64_t start;    /* Of the function. */
    go_pc_runs sizes;  /* How far the stack pointer is below its value at the function's entry. */
    bool is_top_frame; /* Tracebacks end here. */
};

/* For the function around an address. False if there is none. Free `sizes` in either case. */
bool go_stack_use_at(const struct go_functions *table, uint64_t address, struct go_stack_use *use);

/* Whether the table's `funcdata` is the right memory, judged by the first inline trees. */
bool go_inline_trees_are_sound(const struct go_functions *table);
