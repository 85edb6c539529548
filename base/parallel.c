#include "base/parallel.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"

unsigned parallel_cores(void)
{
    cpu_set_t usable;
    long cores = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable)
                                                                   : sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 0 ? cores : 1;
}

struct job {
    void (*task)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
};

static void *run_tasks(void *argument)
{
    struct job *job = argument;
    for (size_t index; (index = atomic_fetch_add(&job->next, 1)) < job->count;)
        job->task(job->context, index);
    return NULL;
}

void parallel_for(unsigned threads, size_t count, void (*task)(void *context, size_t index),
                  void *context)
{
    struct job job = {.task = task, .context = context, .count = count};
    size_t wanted = min_u64(threads, count);
    AUTO_FREE pthread_t *others = NEW_ARRAY(pthread_t, wanted);
    size_t started = 0;
    while (started + 1 < wanted && pthread_create(&others[started], NULL, run_tasks, &job) == 0)
        started++;
    run_tasks(&job);
    while (started)
        pthread_join(others[--started], NULL);
}

bool once_begin_slowly(struct once *once)
{
    int state = ONCE_NOT_BEGUN;
    if (atomic_compare_exchange_strong(&once->state, &state, ONCE_RUNNING))
        return true;
    while (!once_is_done(once))
        syscall(SYS_futex, &once->state, FUTEX_WAIT_PRIVATE, ONCE_RUNNING, NULL, NULL, 0);
    return false;
}

void once_end(struct once *once)
{
    atomic_store_explicit(&once->state, ONCE_DONE, memory_order_release);
    syscall(SYS_futex, &once->state, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}
