/* Linear sweep: decodes a range from start to end without following control flow, stepping over the
 * literal pools and jump tables that its instructions point to. It is quick, and what it finds is
 * likely rather than certain. */
#pragma once

#include "analyzer/code/isa/decoder.h"

enum {
    /* How far ahead data is remembered, in pairs of bytes. Arm's loads of literals reach 4 KB. */
    SWEEP_WINDOW = 4096
};

struct linear_sweep {
    struct decoder decoder;
    uint64_t end;
    uint64_t index_bound; /* From the latest range check, for a jump table's length. */
    bool has_data;
    uint64_t data[SWEEP_WINDOW / 64]; /* A ring of bits, set for each pair of bytes that is data. */
};

void sweep_begin(struct linear_sweep *sweep, const struct machine_code *text, struct range range);
bool sweep_next(struct linear_sweep *sweep, struct instruction *instruction);
/* Steps over instructions that cannot jump, call or trap, if the machine has a quick way to find
 * them. It never steps over the range's last instruction.
 * Returns whether it did. */
bool sweep_skip_straight_line(struct linear_sweep *sweep);
