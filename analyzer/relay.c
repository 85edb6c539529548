#include "analyzer/relay.h"

#include "analyzer/trace_batch.h"
#include "base/parallel.h"
#include "base/tasks.h"

enum {
    /* Long enough that waking a thread costs little beside it, and all of them fit in the cache. */
    BATCH_BYTES = 128 << 10,
    BATCHES = 8,
    /* With fewer, unwinding keeps the others busy, and handing over would only add a copy. */
    MIN_THREADS = 3,
};

struct relay {
    struct trace_sink next;
    unsigned threads;
    struct task_group draining;
    path_length sink_path;               /* Belongs to the task. */
    struct trace_batch batches[BATCHES]; /* Number n is at n % BATCHES. */
    struct trace_batch *filling;

    pthread_mutex_t lock;     /* Guards the rest. */
    uint64_t filled, drained; /* The task is queued or running while these differ. */
};

struct relay *relay_create(struct trace_sink next, unsigned threads)
{
    struct relay *relay = NEW(struct relay);
    relay->next = next;
    relay->threads = threads;
    relay->filling = relay->batches;
    pthread_mutex_init(&relay->lock, NULL);
    return relay;
}

static void drain(void *context, size_t number)
{
    struct relay *relay = context;
    for (bool more = true; more; number++) {
        struct trace_batch *batch = &relay->batches[number % BATCHES];
        critical_path_restart(max_u64(relay->sink_path, batch->path));
        trace_batch_drain(batch, &relay->next);
        relay->sink_path = critical_path_now();
        SCOPED_LOCK(&relay->lock);
        more = ++relay->drained < relay->filled;
    }
}

static void hand_over(struct relay *relay)
{
    path_length path = relay->filling->path = critical_path_now();
    pthread_mutex_lock(&relay->lock);
    uint64_t number = relay->filled++, waiting = relay->filled - relay->drained;
    pthread_mutex_unlock(&relay->lock);
    if (waiting == 1)
        task_start(&relay->draining, relay->threads, drain, relay, number % BATCHES);
    /* If no other thread was free for the task, this one runs it. */
    if (waiting == BATCHES) {
        task_group_wait(&relay->draining);
        critical_path_restart(path);
    }
    relay->filling = &relay->batches[(number + 1) % BATCHES];
}

static void take(void *context, const struct sample_facts *facts, const struct trace_view *trace)
{
    struct relay *relay = context;
    trace_batch_add(relay->filling, facts, trace);
    if (trace_batch_bytes(relay->filling) >= BATCH_BYTES)
        hand_over(relay);
}

struct trace_sink relay_sink(struct relay *relay)
{
    return relay->threads >= MIN_THREADS ? (struct trace_sink){.take = take, .context = relay}
                                         : relay->next;
}

void relay_finish(struct relay *relay)
{
    task_group_wait(&relay->draining);
    trace_batch_drain(relay->filling, &relay->next);
    for (size_t i = 0; i < BATCHES; i++)
        trace_batch_free(&relay->batches[i]);
    pthread_mutex_destroy(&relay->lock);
    free(relay);
}
