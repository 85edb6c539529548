/* A library that turns instructions into text. Each is loaded on demand, and its few declarations
 * are repeated in its file here, so that building needs no headers and one build works with any
 * version. */
#pragma once

#include "analyzer/annotate/dialect.h"
#include "base/writer.h"

struct disassembler_backend {
    /* Starts on a dialect with the library in `file`. NULL if the file cannot be loaded, is another
     * library, or lacks the dialect. */
    void *(*open)(const char *file, const struct dialect *dialect);
    /* Appends the text of the instruction that `code` starts with, and returns its size; or 0. */
    size_t (*decode)(void *context, struct bytes code, uint64_t address, struct writer *text);
    void (*close)(void *context);
    /* It writes a jump's target as a distance, where the other writes the address. */
    bool has_relative_targets;
};

extern const struct disassembler_backend capstone_backend, llvm_backend;
