/* Address ranges in order, which may share a start, nest or overlap. It knows no names. */
#pragma once

#include "base/vector.h"

struct function_entry {
    struct range range;   /* First, for base/sorted.h. */
    uint32_t symbol : 27; /* Its index in its table. */
    uint32_t table : 3;
    uint32_t is_label : 1; /* The symbol has no type. */
    uint32_t unsized : 1;  /* The end is only a limit: the symbol has no size. */
    uint32_t outer;        /* The nearest earlier entry that ends later, or NO_ID. */
};

enum {
    FUNCTION_INDEX_MAX_SYMBOLS = 1 << 27
};

typedef VECTOR(struct function_entry) function_index;

/* Call once, after adding the entries. It sorts them, keeping the order of equal starts, and
 * gives each unsized entry an end. One that starts with a sized entry takes that entry's size, one
 * inside a sized entry covers nothing, and any other ends at the next entry, if not before. */
void function_index_finish(function_index *index);

/* The first of the entries that share a start with the innermost one that covers the address, or
 * NO_ID. */
uint32_t function_index_find(const function_index *index, uint64_t address);
/* The first entry after this one that has another start. */
size_t function_index_group_end(const function_index *index, size_t first);
