/* How an object is asked for the names of its addresses, and what it answers. */
#pragma once

#include "base/cause.h"
#include "base/frame.h"

struct named_address {
    const struct object_frame *frames; /* Outermost first; at least one. */
    size_t frame_count;
    uint64_t offset; /* From the function's start; 0 if that is not known. */
    enum frame_kind kind;
    enum cause cause; /* Why the name is in brackets; CAUSE_NONE if it is not. */
};

struct naming_request {
    const uint64_t *addresses; /* Object addresses, ascending and distinct. */
    size_t count;
    bool no_inline, lines, symbol_versions, signatures;
    unsigned threads; /* 0 counts as 1. */
    /* Optional: the start of the function around an address that no symbol covers. */
    bool (*function_start)(void *context, uint64_t address, uint64_t *start);
    /* Called once for each address, in order, on the caller's thread. What it is given lasts only
     * for the call. */
    void (*deliver)(void *context, size_t index, const struct named_address *named);
    void *context;
};

/* The ELF files of an object, for callers that read code or symbols themselves. */
struct elf_view {
    const struct elf_image *binary, *debug; /* Either may be NULL. */
    const struct function_table *functions;
    uint64_t slide; /* Object address minus ELF address. */
};
