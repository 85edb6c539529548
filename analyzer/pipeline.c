#include "analyzer/pipeline.h"

#include "analyzer/trace_batch.h"
#include "analyzer/unwind/unwind_info.h"
#include "analyzer/unwind/unwinder.h"
#include "base/tasks.h"

enum {
    /* The feeder is one thread's work at a time, so it goes first until so many batches wait.
     * Where it decompresses, it is the longest stage, and its pace is uneven. */
    BACKLOG = 3,
    BACKLOG_IF_COMPRESSED = 12,
    /* Beyond those and one for each thread: how far the others may run ahead of a slow batch. */
    SPARE_BATCHES = 2,
    /* The sink's pace varies widely. It may fall behind by whichever of these is reached first. */
    QUEUED_BATCHES = 256,
    QUEUED_BYTES_PER_THREAD = 1 << 20,
    CACHE_LINE = 64,
    SAMPLE_FIELDS = 512, /* About the bytes before the dump. */
    SMALL_RECORD = 2048, /* It has no dump, and is all read. */
    MAX_PREFETCHED = 8192,
};

/* Batches are numbered as they are filled. sunk <= unwound <= claimed <= filled. */
struct pipeline {
    struct feeder *feeder;
    struct trace_sink sink;
    struct sample_batch *batches; /* Number n is at n % batch_count. */
    size_t threads, batch_count, backlog, max_queued_bytes;
    struct task_group tasks;
    atomic_flag kernel_prefetched;
    uint64_t taken_back; /* This and the next belong to the thread that is feeding. */
    path_length feeder_path;
    path_length sink_path;

    pthread_mutex_t lock;   /* Guards the rest. */
    pthread_cond_t changed; /* Wakes the thread that runs the sink. */
    size_t helpers;
    uint64_t sunk, unwound, claimed, filled;
    struct trace_batch *queue[QUEUED_BATCHES]; /* NULL until that batch is unwound. */
    size_t queued_bytes;
    VECTOR(struct trace_batch *) spare;  /* The last is the likeliest to be in the cache. */
    VECTOR(struct unwinder *) unwinders; /* Those not in use. */
    bool is_feeding, at_end;
};

static struct sample_batch *batch_at(const struct pipeline *pipeline, uint64_t number)
{
    return &pipeline->batches[number % pipeline->batch_count];
}

static void take_back(struct pipeline *pipeline, uint64_t unwound)
{
    for (; pipeline->taken_back < unwound; pipeline->taken_back++)
        feeder_take_back(pipeline->feeder, batch_at(pipeline, pipeline->taken_back));
}

/* A walk's loads depend on each other, so in a dump that is not in the cache each would wait for
 * memory in turn. The next sample's stack is taken to be as deep as the last one's. */
static inline __attribute__((always_inline)) void prefetch_record(const struct perf_record *record,
                                                                  size_t stack_bytes)
{
    size_t size = record->size <= SMALL_RECORD ? record->size
                                               : min_u64(record->size, SAMPLE_FIELDS + stack_bytes);
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch(record->body + at, 0, 0);
    __builtin_prefetch(record->body + record->size - sizeof(uint64_t));
}

static size_t stack_used(const struct trace *trace)
{
    VECTOR_EACH (frame, &trace->frames)
        if (frame->sp)
            return min_u64(VECTOR_LAST(&trace->frames).sp - frame->sp, MAX_PREFETCHED);
    return 0;
}

/* Gives the kernel's binary if a sample was taken there. */
static struct unwind_info *unwind_batch(struct unwinder *unwinder, struct sample_batch *batch,
                                        struct trace_batch *result)
{
    struct unwind_info *kernel = NULL;
    size_t used = 0;
    VECTOR_EACH (sample, &batch->samples) {
        if (sample < &VECTOR_LAST(&batch->samples))
            prefetch_record(&sample[1].record, used);
        const struct trace *trace = unwinder_run(unwinder, sample);
        used = stack_used(trace);
        trace_batch_add(result, &sample->facts,
                        &(struct trace_view){.frames = trace->frames.items,
                                             .count = trace->frames.count,
                                             .outcome = trace->outcome});
        if (perf_record_cpumode(&sample->record) == PERF_CPUMODE_KERNEL)
            kernel = sample->surroundings.kernel_info;
    }
    unwinder_forget_spaces(unwinder);
    return kernel;
}

static bool can_feed(const struct pipeline *pipeline)
{
    return !pipeline->at_end && !pipeline->is_feeding &&
           pipeline->filled - pipeline->claimed < pipeline->backlog &&
           pipeline->filled - pipeline->unwound < pipeline->batch_count &&
           pipeline->filled - pipeline->sunk < QUEUED_BATCHES &&
           pipeline->queued_bytes < pipeline->max_queued_bytes;
}

static void help(void *context, size_t unused);

/* Gives up the lock, before work that takes a while. If other work is ready, another thread of the
 * pool is called in for it. */
static void unlock_for_work(struct pipeline *pipeline)
{
    bool calls = pipeline->helpers + 1 < pipeline->threads &&
                 (can_feed(pipeline) || pipeline->claimed < pipeline->filled);
    pipeline->helpers += calls;
    pthread_mutex_unlock(&pipeline->lock);
    if (calls)
        task_start(&pipeline->tasks, pipeline->threads, help, pipeline, 0);
}

/* These three are called with the lock, and give it up while they work. */
static void sink_oldest(struct pipeline *pipeline)
{
    struct trace_batch *batch = TAKE(pipeline->queue[pipeline->sunk % QUEUED_BATCHES]);
    size_t bytes = trace_batch_bytes(batch);
    unlock_for_work(pipeline);
    critical_path_restart(max_u64(pipeline->sink_path, batch->path));
    trace_batch_drain(batch, &pipeline->sink);
    pipeline->sink_path = critical_path_now();
    pthread_mutex_lock(&pipeline->lock);
    pipeline->queued_bytes -= bytes;
    VECTOR_PUSH(&pipeline->spare, batch);
    pipeline->sunk++;
}

static void feed(struct pipeline *pipeline)
{
    struct sample_batch *batch = batch_at(pipeline, pipeline->filled);
    uint64_t unwound = pipeline->unwound;
    pipeline->is_feeding = true;
    unlock_for_work(pipeline);
    critical_path_restart(pipeline->feeder_path);
    take_back(pipeline, unwound);
    bool more = feeder_fill(pipeline->feeder, batch);
    batch->path = pipeline->feeder_path = critical_path_now();
    pthread_mutex_lock(&pipeline->lock);
    pipeline->filled++;
    pipeline->is_feeding = false;
    pipeline->at_end = !more;
    pthread_cond_signal(&pipeline->changed);
}

static void prefetch_kernel(void *kernel, size_t unused)
{
    (void)unused;
    object_prefetch(kernel);
}

static void unwind_next(struct pipeline *pipeline)
{
    uint64_t number = pipeline->claimed++;
    struct trace_batch *result = pipeline->spare.count
                                     ? pipeline->spare.items[--pipeline->spare.count]
                                     : NEW(struct trace_batch);
    struct unwinder *unwinder = pipeline->unwinders.count
                                    ? pipeline->unwinders.items[--pipeline->unwinders.count]
                                    : NEW(struct unwinder);
    unlock_for_work(pipeline);
    critical_path_restart(batch_at(pipeline, number)->path);
    struct unwind_info *kernel = unwind_batch(unwinder, batch_at(pipeline, number), result);
    result->path = critical_path_now();
    /* Reading the kernel's symbols is one long task: start it while others have work. */
    if (kernel && pipeline->threads > 1 && !atomic_flag_test_and_set(&pipeline->kernel_prefetched))
        task_start(&pipeline->tasks, pipeline->threads, prefetch_kernel, kernel->object, 0);
    pthread_mutex_lock(&pipeline->lock);
    VECTOR_PUSH(&pipeline->unwinders, unwinder);
    pipeline->queue[number % QUEUED_BATCHES] = result;
    pipeline->queued_bytes += trace_batch_bytes(result);
    while (pipeline->unwound < pipeline->claimed &&
           pipeline->queue[pipeline->unwound % QUEUED_BATCHES])
        pipeline->unwound++;
    pthread_cond_signal(&pipeline->changed);
}

static bool feed_or_unwind(struct pipeline *pipeline)
{
    if (can_feed(pipeline))
        feed(pipeline);
    else if (pipeline->claimed < pipeline->filled)
        unwind_next(pipeline);
    else
        return false;
    return true;
}

/* A helper never waits. It goes back to the pool, which may have other work. */
static void help(void *context, size_t unused)
{
    (void)unused;
    struct pipeline *pipeline = context;
    critical_path_restart(0);
    SCOPED_LOCK(&pipeline->lock);
    while (feed_or_unwind(pipeline))
        continue;
    pipeline->helpers--;
}

static void run_to_the_end(struct pipeline *pipeline)
{
    SCOPED_LOCK(&pipeline->lock);
    while (!pipeline->at_end || pipeline->sunk < pipeline->filled) {
        if (pipeline->sunk < pipeline->unwound)
            sink_oldest(pipeline);
        else if (!feed_or_unwind(pipeline))
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    }
}

static void pipeline_free(struct pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->batch_count; i++)
        VECTOR_FREE(&pipeline->batches[i].samples);
    free(pipeline->batches);
    VECTOR_EACH (batch, &pipeline->spare) {
        trace_batch_free(*batch);
        free(*batch);
    }
    VECTOR_FREE(&pipeline->spare);
    VECTOR_EACH (unwinder, &pipeline->unwinders) {
        unwinder_free(*unwinder);
        free(*unwinder);
    }
    VECTOR_FREE(&pipeline->unwinders);
}

void pipeline_run(struct feeder *feeder, unsigned threads, struct trace_sink sink)
{
    size_t backlog = threads == 1                                     ? 1
                     : perf_reader_header(feeder->reader)->compressed ? BACKLOG_IF_COMPRESSED
                                                                      : BACKLOG;
    CLEANUP(pipeline_free)
    struct pipeline pipeline = {
        .feeder = feeder,
        .sink = sink,
        .threads = threads,
        .batch_count = min_u64(threads + backlog + SPARE_BATCHES, QUEUED_BATCHES),
        .backlog = backlog,
        .max_queued_bytes = (size_t)threads * QUEUED_BYTES_PER_THREAD,
        .tasks = task_group_nested(),
        .feeder_path = critical_path_now(),
        .kernel_prefetched = ATOMIC_FLAG_INIT,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    pipeline.batches = NEW_ARRAY(struct sample_batch, pipeline.batch_count);
    run_to_the_end(&pipeline);
    task_group_wait(&pipeline.tasks);
    take_back(&pipeline, pipeline.unwound);
}
