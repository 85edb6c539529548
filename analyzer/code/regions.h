/* Divides the code into regions. The boundaries and cross-references that this needs are made on
 * first use. Any thread may ask. */
#pragma once

#include "analyzer/code/memo.h"
#include "analyzer/code/region.h"
#include "analyzer/code/xrefs.h"
#include "base/parallel.h"

struct regions {
    const struct machine_code *text;
    struct once boundaries_read;
    address_set boundaries;
    uint64_t code_size;
    struct xrefs_sweep sweep;
    struct memo scanned_chunks;
};

void regions_init(struct regions *regions, const struct machine_code *text);
void regions_free(struct regions *regions);

/* The region that holds an address. It is the first of these that applies:
 *  1. a PLT stub;
 *  2. the function that a symbol or an unwind entry gives;
 *  3. the gap between such functions, if it is small;
 *  4. the part of that gap from one call target to the next;
 *  5. where a sweep for call targets is too dear, or they are too far apart, the part of that gap
 *     from one likely entry to the next.
 * Fails if the address is not in the code, or no region of a size that can be analyzed holds it. */
bool regions_find(struct regions *regions, uint64_t address, struct region *region);

/* The cross-references, or NULL if a sweep of all the code is too dear for the sake of this
 * range. */
const struct xrefs *regions_xrefs_for(struct regions *regions, struct range range);
