/* Measures what more cores could give, on a machine that lacks them.
 *
 * Each thread carries the length, in CPU time, of the longest chain of work that had to come before
 * what it does now. A task starts with the length of what it depends on, whichever thread runs it
 * and whenever. At the end, all the work over the longest chain bounds the gain of any number of
 * cores. Waits for a mutex or for room in a queue are no part of a chain.
 *
 * Until it is switched on, every length is 0 and no clock is read. */
#pragma once

#include "base/common.h"

typedef uint64_t path_length; /* Nanoseconds. */

/* Call it before any thread is started. */
void critical_path_measure(void);

path_length critical_path_now(void);
/* This thread turns to work that depends only on a chain of this length. */
void critical_path_restart(path_length length);

/* This thread's next work also depends on a chain of this length. */
static inline void critical_path_join(path_length length)
{
    critical_path_restart(max_u64(critical_path_now(), length));
}

/* The CPU time of all threads so far, in nanoseconds. */
uint64_t critical_path_total_work(void);
