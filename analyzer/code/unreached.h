/* Code that the dataflow analysis has not reached. It is the target of a computed goto or of a jump
 * table that could not be read, the landing pad of an exception, or another function. */
#pragma once

#include "analyzer/code/dataflow.h"

/* The first unreached instruction from this address on, past padding and data; or the region's
 * end. */
uint64_t unreached_find(const struct dataflow *dataflow, uint64_t address);

/* The next address after `start` that could be entered from elsewhere: the one after the first
 * call, return or unconditional jump. */
uint64_t unreached_skip(const struct dataflow *dataflow, uint64_t start);

/* Attaches to the present root the unreached code that belongs to its function, and analyzes it.
 *
 * Such code can only be entered from an indirect jump or, by an exception, from a call. So each of
 * the root's states at those is tried on it. A state is taken if the code then joins a known block
 * with the same frame, or returns in balance. Failing that, within a known function, it is taken if
 * it is the only one and nothing contradicts it. */
void unreached_attach(struct dataflow *dataflow);
