/* Reads a range of code from start to end without following it, stepping over the data that its
 * instructions point to. It is quick, and what it finds is likely rather than certain. */
#pragma once

#include "analyzer/code/isa/decoder.h"

enum {
    SWEEP_WINDOW = 4096 /* How far ahead data is remembered, in pairs of bytes. */
};

struct sweep {
    struct decoder decoder;
    uint64_t end;
    uint64_t bound;
    bool has_data;
    uint64_t data[SWEEP_WINDOW / 64];
};

void sweep_begin(struct sweep *sweep, const struct machine_code *text, struct range range);
bool sweep_next(struct sweep *sweep, struct instruction *instruction);
/* May step over some instructions that only lead to the next, though never over the last one.
 * Returns whether it did. */
bool sweep_hurry(struct sweep *sweep);
