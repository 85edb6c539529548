/* Finds a frame's caller among all the functions that call it.
 *
 * If only one function can, that is the caller. Otherwise the search follows callers and their
 * callers outward, adding up frame sizes, until a chain lands exactly on a frame that a sample
 * shows, or on main() at the top of the stack. All chains that land must begin with one function:
 *
 *     sampled:  main, CFA 900       cut:  parse, CFA 700
 *     parse <- load (64 bytes) <- main (136)      700 + 64 + 136 = 900: it lands
 *     parse <- check (32)      <- main (136)      868: it does not, so the caller is load */
#pragma once

#include "analyzer/stitch/bridge.h"

struct bridge gap_search(struct bridge_query *query);
