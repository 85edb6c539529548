/* Builds jitdump files. Each piece of code has JITDUMP_CODE_SIZE bytes. */
#pragma once

#include "tests/support/perf_builder.h"

enum {
    JITDUMP_CODE_SIZE = 16
};

struct jitdump_builder {
    struct perf_builder form; /* Only for its byte order. */
    struct writer bytes;
};

struct jitdump_builder jitdump_begin(bool big_endian, uint64_t flags);
void jitdump_load(struct jitdump_builder *dump, uint64_t time, uint64_t address, uint64_t number,
                  const char *name);
void jitdump_move(struct jitdump_builder *dump, uint64_t time, uint64_t address, uint64_t number);
/* Describes the next load. Entry i has line i + 1. Each name is `name_size` bytes, and gets a NUL
 * after it. */
void jitdump_lines(struct jitdump_builder *dump, uint64_t address, struct words addresses,
                   const char *const *names, size_t name_size);
/* The header of any record. Its body, of `size` bytes, is the caller's to write. */
void jitdump_record(struct jitdump_builder *dump, uint32_t type, uint64_t time, size_t size);
void jitdump_builder_free(struct jitdump_builder *dump);
