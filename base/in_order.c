#include "base/in_order.h"

#include "base/parallel.h"
#include "base/tasks.h"
#include "base/vector.h"

enum {
    /* Finished items that may wait for an earlier one. More would even out their sizes better, but
     * each holds memory. */
    WAITING_PER_WORKER = 2
};

struct made_item {
    void *item;
    path_length path;
    bool is_made;
};

struct ordered_run {
    const struct in_order *job;
    struct task_group tasks;
    size_t window;
    path_length consumer_path;

    pthread_mutex_t lock;    /* Guards the rest. */
    struct made_item *items; /* Number n is at n % window. */
    VECTOR(unsigned) idle_workers;
    size_t begun, consumed;
    bool is_consuming, is_stopped;
};

static void work(void *context, size_t worker);

static bool can_begin(const struct ordered_run *run)
{
    return !run->is_stopped && run->begun < min_u64(run->job->count, run->consumed + run->window);
}

/* These three are called with the lock. */
static void call_in_worker(struct ordered_run *run)
{
    if (run->idle_workers.count && can_begin(run))
        task_start(&run->tasks, run->job->threads, work, run,
                   run->idle_workers.items[--run->idle_workers.count]);
}

static void make_next(struct ordered_run *run, unsigned worker)
{
    size_t index = run->begun++;
    call_in_worker(run);
    pthread_mutex_unlock(&run->lock);
    void *item = run->job->make(run->job->context, index, worker);
    pthread_mutex_lock(&run->lock);
    run->items[index % run->window] =
        (struct made_item){.item = item, .path = critical_path_now(), .is_made = true};
}

static void consume_next(struct ordered_run *run)
{
    struct made_item *next = &run->items[run->consumed % run->window];
    run->is_consuming = true;
    call_in_worker(run);
    pthread_mutex_unlock(&run->lock);
    critical_path_join(max_u64(run->consumer_path, next->path));
    bool goes_on = run->job->consume(run->job->context, next->item);
    run->consumer_path = critical_path_now();
    pthread_mutex_lock(&run->lock);
    next->is_made = run->is_consuming = false;
    run->is_stopped |= !goes_on;
    run->consumed++;
}

static void work(void *context, size_t worker)
{
    struct ordered_run *run = context;
    SCOPED_LOCK(&run->lock);
    for (;;) {
        if (!run->is_consuming && run->items[run->consumed % run->window].is_made)
            consume_next(run);
        else if (can_begin(run))
            make_next(run, worker);
        else
            break;
    }
    VECTOR_PUSH(&run->idle_workers, worker);
}

void run_in_order(const struct in_order *job)
{
    struct ordered_run run = {.job = job,
                              .tasks = task_group_nested(),
                              .window = (size_t)job->workers * (1 + WAITING_PER_WORKER),
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    run.items = NEW_ARRAY(struct made_item, run.window);
    for (unsigned worker = job->workers - 1; worker; worker--)
        VECTOR_PUSH(&run.idle_workers, worker);
    work(&run, 0);
    task_group_wait(&run.tasks);
    VECTOR_FREE(&run.idle_workers);
    free(run.items);
}
