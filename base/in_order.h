/* Makes items side by side on the pool, and consumes them one at a time in their order. No thread
 * waits for its turn, so while one large item is made the other threads are free to help with
 * it. */
#pragma once

#include "base/common.h"

struct in_order {
    size_t count;
    unsigned threads;
    unsigned workers; /* How many items may be in the making at a time. At least 1. */
    /* No two calls run at a time with the same `worker`, which is below `workers`. */
    void *(*make)(void *context, size_t index, unsigned worker);
    /* Gets every item that was made. Once it has returned false, no further item is begun. */
    bool (*consume)(void *context, void *item);
    void *context;
};

void run_in_order(const struct in_order *job);
