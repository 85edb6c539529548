/* The process's one pool of threads. It grows on demand to the largest number that was asked for,
 * so loops within loops share the same threads. */
#pragma once

#include <stdatomic.h>

#include "base/critical_path.h"

/* Tasks that are waited for together. It must stay in place while any is unfinished. Zeroed is a
 * group that may outlive the task that uses it first, as for work in the background. */
struct task_group {
    const struct task_group *parent;
    bool is_nested;
    size_t unfinished;
    path_length path; /* The longest of the finished tasks'. */
};

/* A group that its maker waits for before it returns. Whoever waits for the maker's own group can
 * then help with this one. */
struct task_group task_group_nested(void);

/* Queues task(context, index). `threads` counts the caller's. If it is 1, or the system grants no
 * more, the task runs only in task_group_wait(): so nothing else may wait for a task to start. */
void task_start(struct task_group *group, unsigned threads,
                void (*task)(void *context, size_t index), void *context, size_t index);

/* Returns when the group's tasks are done. Meanwhile it runs those that have not started, and those
 * of groups nested in them. It runs no others, which might need a lock that the caller holds. */
void task_group_wait(struct task_group *group);

/* Returns once task_signal() has set the flag. Meanwhile it helps with the loops that the group's
 * tasks run, but starts none of those tasks. */
void task_group_help_until(struct task_group *group, const atomic_bool *flag);
void task_signal(atomic_bool *flag);

/* The threads that there are by now, with the main one: for a loop that is not told how many it may
 * use. */
unsigned task_pool_size(void);

/* Whether work in the background is waiting for a thread. Such tasks are long, so a task that could
 * go on for long should make way: the run would otherwise end with one thread doing them. */
bool background_task_waits(void);
