/* The source and instructions that a page holds: those of the functions that matter, up to a limit.
 *
 * They carry no costs. The script sums the chosen samples through each location's instruction. */
#pragma once

#include "base/code_listing.h"
#include "render/view.h"

enum {
    /* Together these add at most about a megabyte to the page. Most programs spend nearly all their
     * time in fewer functions, and the largest, such as an interpreter's loop, still fit. */
    MAX_PAGE_FUNCTIONS = 100,
    MAX_PAGE_INSTRUCTIONS = 60 * 1000,
    MAX_PAGE_SOURCE_SIZE = 1 << 20,
};

/* Zeroed is empty. */
struct page_code {
    /* By location: its function's place among those chosen, from 1, or 0. */
    uint32_t *ranks;
    bool *is_wanted; /* By location: it has a rank. */

    struct writer packed; /* Columns, in base64. Empty if no code could be read. */
    size_t instructions, lines, files;
};

/* Sets `ranks` and `is_wanted`. */
void page_code_choose(struct page_code *code, const struct view *view);
/* Sets the rest, from a listing of the wanted locations. `location_rows` has each location's row in
 * the stored profile, plus one. */
void page_code_pack(struct page_code *code, const struct profile *profile,
                    const struct code_listing *listing, const uint32_t *location_rows);
void page_code_free(struct page_code *code);
