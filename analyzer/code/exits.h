/* Where a function can go on without making a call. */
#pragma once

#include "analyzer/code/machine_code.h"

struct exits {
    address_set targets; /* Tail calls, cold parts, and the next function if it runs into that. */
    bool is_open;        /* It may also leave for somewhere else. */
};

/* One quick sweep, which leaves a function with an indirect jump open. */
struct exits *exits_skim(const struct machine_code *text, struct range function);
/* Also tells jump tables from tail calls, by following the function. */
struct exits *exits_follow(const struct machine_code *text, struct range function);
void exits_destroy(struct exits *exits);
