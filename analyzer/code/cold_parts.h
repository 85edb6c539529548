/* Compilers move code that seldom runs out of its function, into a cold part (foo.cold). Such a
 * part is entered by jumps, with the frame of its parent function already made. So its first states
 * come from analyzing the parent. */
#pragma once

#include "analyzer/code/memo.h"
#include "analyzer/code/region_analysis.h"
#include "analyzer/code/regions.h"

/* A memo for cold_parts_find_jumps(): the addresses outside each parent that it jumps to. */
struct memo cold_parts_memo(void);

/* Collects the jumps into a range from the functions that may be parents of its code. `alone` is
 * the range's analysis without such jumps: code that it is sure of needs no parent. The regions
 * must have their cross-references already. */
void cold_parts_find_jumps(struct regions *regions, struct memo *far_targets, struct range range,
                           const struct region_analysis *alone, incoming_jumps *incoming);
