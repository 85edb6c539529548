/* The blocks of bcc and DTrace, each of indented frames and a count: see listing.h. */
#pragma once

#include "formats/text/listing_stack.h"

bool parse_block_count(struct span line, uint64_t *count);

MUST_USE struct error *read_blocks(struct lines *lines, struct listing_stack *stack);
