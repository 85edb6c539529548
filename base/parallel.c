#include "base/parallel.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/pages.h"
#include "base/tasks.h"

unsigned parallel_cores(void)
{
    cpu_set_t usable;
    long cores = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable)
                                                                   : sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 0 ? cores : 1;
}

struct loop {
    void (*task)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
    path_length start;
};

static void run_iterations(void *context, size_t unused)
{
    (void)unused;
    struct loop *loop = context;
    path_length longest = loop->start;
    for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;) {
        critical_path_restart(loop->start);
        loop->task(loop->context, index);
        longest = max_u64(longest, critical_path_now());
    }
    critical_path_restart(longest);
}

void parallel_for(unsigned threads, size_t count, void (*task)(void *context, size_t index),
                  void *context)
{
    struct loop loop = {
        .task = task, .context = context, .count = count, .start = critical_path_now()};
    if (threads <= 1 || count <= 1) {
        for (size_t index = 0; index < count; index++)
            task(context, index);
        return;
    }
    struct task_group helpers = task_group_nested();
    for (size_t i = 1; i < min_u64(threads, count); i++)
        task_start(&helpers, threads, run_iterations, &loop, 0);
    run_iterations(&loop, 0);
    task_group_wait(&helpers);
}

struct range_loop {
    void (*task)(void *context, size_t first, size_t end);
    void *context;
    size_t count, step;
};

static void run_range(void *context, size_t index)
{
    const struct range_loop *loop = context;
    size_t first = index * loop->step;
    loop->task(loop->context, first, min_u64(first + loop->step, loop->count));
}

void parallel_for_ranges(unsigned threads, size_t count, size_t step,
                         void (*task)(void *context, size_t first, size_t end), void *context)
{
    parallel_for(
        threads, (count + step - 1) / step, run_range,
        &(struct range_loop){.task = task, .context = context, .count = count, .step = step});
}

struct new_memory {
    char *start;
    size_t skipped; /* From the start of the huge page that it begins in. */
};

static void populate(void *context, size_t first, size_t end)
{
    const struct new_memory *memory = context;
    first = max_u64(first, memory->skipped);
    pages_populate(memory->start + (first - memory->skipped), end - first);
}

void *parallel_alloc(unsigned threads, size_t count, size_t size)
{
    enum {
        MIN_SIZE = 512 << 10
    };
    struct new_memory memory = {.start = mem_alloc(count, size)};
    memory.skipped = (uintptr_t)memory.start % HUGE_PAGE_SIZE;
    if (count * size >= MIN_SIZE)
        parallel_for_ranges(threads, memory.skipped + count * size, HUGE_PAGE_SIZE, populate,
                            &memory);
    return memory.start;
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
