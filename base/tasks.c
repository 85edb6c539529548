#include "base/tasks.h"

#include <pthread.h>

#include "base/vector.h"

struct task {
    void (*run)(void *context, size_t index);
    void *context;
    size_t index;
    struct task_group *group;
    path_length path;
};

static struct {
    pthread_mutex_t lock;   /* Guards the pool and every group. */
    pthread_cond_t queued;  /* Wakes an idle worker. */
    pthread_cond_t changed; /* Wakes those who wait for a group. */
    VECTOR(struct task)
    queue; /* Oldest first. It is short: a loop queues a task for each thread. */
    size_t workers, idle;
    atomic_size_t queued_in_background;
} pool = {
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .queued = PTHREAD_COND_INITIALIZER,
    .changed = PTHREAD_COND_INITIALIZER,
};

static _Thread_local const struct task_group *running_in;

/* Called with the lock, which it gives up meanwhile. */
static void run_queued(size_t position)
{
    struct task task = pool.queue.items[position];
    memmove(&pool.queue.items[position], &pool.queue.items[position + 1],
            (--pool.queue.count - position) * sizeof task);
    pool.queued_in_background -= !task.group->is_nested;
    pthread_mutex_unlock(&pool.lock);
    const struct task_group *outer = running_in;
    running_in = task.group;
    critical_path_restart(task.path);
    task.run(task.context, task.index);
    path_length path = critical_path_now();
    running_in = outer;
    pthread_mutex_lock(&pool.lock);
    task.group->path = max_u64(task.group->path, path);
    if (!--task.group->unfinished)
        pthread_cond_broadcast(&pool.changed);
}

static void *work(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        while (!pool.queue.count)
            pthread_cond_wait(&pool.queued, &pool.lock);
        pool.idle--;
        run_queued(0);
        pool.idle++;
    }
    return unused;
}

struct task_group task_group_nested(void)
{
    return (struct task_group){.parent = running_in, .is_nested = true};
}

void task_start(struct task_group *group, unsigned threads,
                void (*task)(void *context, size_t index), void *context, size_t index)
{
    struct task queued = {.run = task,
                          .context = context,
                          .index = index,
                          .group = group,
                          .path = critical_path_now()};
    pthread_mutex_lock(&pool.lock);
    VECTOR_PUSH(&pool.queue, queued);
    group->unfinished++;
    pool.queued_in_background += !group->is_nested;
    pthread_t thread;
    if (pool.queue.count > pool.idle && pool.workers + 1 < threads &&
        pthread_create(&thread, NULL, work, NULL) == 0) {
        pthread_detach(thread);
        pool.workers++;
        pool.idle++;
    }
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_signal(&pool.queued);
    pthread_cond_broadcast(&pool.changed);
}

static bool is_within(const struct task_group *inner, const struct task_group *group)
{
    while (inner && inner != group)
        inner = inner->parent;
    return inner;
}

/* Called with the lock. Runs one task from within the group, or else waits for any change. */
static void help_or_wait(const struct task_group *group, bool takes_own)
{
    VECTOR_EACH (task, &pool.queue) {
        if (is_within(takes_own ? task->group : task->group->parent, group)) {
            run_queued(task - pool.queue.items);
            return;
        }
    }
    pthread_cond_wait(&pool.changed, &pool.lock);
}

void task_group_wait(struct task_group *group)
{
    path_length path = critical_path_now();
    pthread_mutex_lock(&pool.lock);
    while (group->unfinished)
        help_or_wait(group, true);
    path = max_u64(path, group->path);
    pthread_mutex_unlock(&pool.lock);
    critical_path_restart(path);
}

void task_group_help_until(struct task_group *group, const atomic_bool *flag)
{
    pthread_mutex_lock(&pool.lock);
    while (!*flag)
        help_or_wait(group, false);
    pthread_mutex_unlock(&pool.lock);
}

void task_signal(atomic_bool *flag)
{
    pthread_mutex_lock(&pool.lock);
    *flag = true;
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_broadcast(&pool.changed);
}

unsigned task_pool_size(void)
{
    pthread_mutex_lock(&pool.lock);
    unsigned size = pool.workers + 1;
    pthread_mutex_unlock(&pool.lock);
    return size;
}

bool background_task_waits(void)
{
    return atomic_load_explicit(&pool.queued_in_background, memory_order_relaxed);
}
