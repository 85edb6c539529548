/* Reading an object's symbols and debug information in the background, from the moment that a
 * sample first hits it, so that naming need not wait for them after unwinding. */
#pragma once

#include <stdatomic.h>

#include "base/tasks.h"

/* What naming will be asked for. */
struct prefetch_options {
    unsigned threads; /* With fewer than 2, nothing is done in the background. */
    bool inlines, lines;
};

/* Zeroed is off. */
struct prefetcher {
    struct prefetch_options options;
    atomic_bool is_on;
    struct task_group tasks;
};
