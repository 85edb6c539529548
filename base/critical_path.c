#include "base/critical_path.h"

#include <time.h>

static bool is_measuring;
/* The chain's length minus the thread's CPU time. */
static _Thread_local uint64_t offset;

static uint64_t read_clock(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

void critical_path_measure(void)
{
    is_measuring = true;
}

path_length critical_path_now(void)
{
    return is_measuring ? read_clock(CLOCK_THREAD_CPUTIME_ID) + offset : 0;
}

void critical_path_restart(path_length length)
{
    if (is_measuring)
        offset = length - read_clock(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t critical_path_total_work(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}
