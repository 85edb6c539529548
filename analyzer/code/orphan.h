/* Orphans: code that no path is seen to reach. They are the targets of computed gotos and of tables
 * that could not be read, the landing pads of exceptions, or other functions. */
#pragma once

#include "analyzer/code/tracer.h"

/* The first orphan from this address on, past padding and data; or the region's end. */
uint64_t orphan_find(const struct tracer *tracer, uint64_t address);

/* The next place after an orphan where another could begin. */
uint64_t orphan_skip(const struct tracer *tracer, uint64_t orphan);

/* Traces the orphans that are part of the present root's function. One is given the state of an
 * indirect jump or of a call only if what it goes on to do bears that out, or if the function
 * offers no other. */
void orphans_adopt(struct tracer *tracer);
