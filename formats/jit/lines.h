/* The source lines of one generated function, from a jitdump's debug record. */
#pragma once

#include "formats/jit/code_map.h"

/* It applies from its offset in the function up to the next one's. */
struct jit_line {
    uint64_t offset;
    struct bytes file; /* Empty if it is not known. */
    uint32_t line;     /* 0 if it is not known. */
};

typedef VECTOR(struct jit_line) jit_lines;

/* Replaces `lines` with those of a function, in order. A damaged record gives those before the
 * damage. */
void jit_lines_read(const struct code_map *map, const struct jit_code *code, jit_lines *lines);

/* NULL for an offset before the first line. */
const struct jit_line *jit_lines_find(const jit_lines *lines, uint64_t offset);
