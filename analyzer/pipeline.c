#include "analyzer/pipeline.h"

#include "analyzer/stitch/stitcher.h"
#include "analyzer/unwind/unwind_info.h"
#include "analyzer/unwind/unwinder.h"
#include "base/tasks.h"

enum {
    /* The feeder is one thread's work at a time, so it goes first until so many batches wait.
     * Where it decompresses, it is the longest stage, and its pace is uneven. */
    BACKLOG = 2,
    BACKLOG_IF_COMPRESSED = 12,
    /* The pace of the stitcher and the sink varies widely. They may fall behind by whichever of
     * these is reached first. What the stitcher holds back does not count for the bytes. */
    QUEUED_BATCHES = STITCHER_MAX_BATCHES + 256,
    QUEUED_BYTES = 2 << 20,
    QUEUED_BYTES_PER_THREAD = 1 << 19,
    SAMPLE_FIELDS = 512, /* About the bytes before the dump. */
    SMALL_RECORD = 2048, /* It has no dump, and is all read. */
    MAX_PREFETCHED = 8192,
};

struct unwound_batch {
    struct trace_batch traces;
    struct stack_codes codes;
};

/* Batches are numbered as they are filled, and the counts say how many have passed each point:
 * sunk <= stitched <= held <= unwound <= claimed <= filled. */
struct pipeline {
    struct feeder *feeder;
    struct stitcher *stitcher; /* Or NULL. */
    struct batch_sink sink;
    struct sample_batch *batches; /* Number n is at n % batch_count. */
    size_t threads, batch_count, backlog, max_queued_bytes;
    struct task_group tasks, background;
    atomic_flag kernel_prefetched;
    uint64_t taken_back; /* This and the paths belong to the thread that runs their stage. */
    path_length feeder_path, stitcher_path, sink_path;
    atomic_bool wakes_caller;

    pthread_mutex_t lock; /* Guards the rest. */
    size_t helpers;
    uint64_t sunk, stitched, held, unwound, claimed, filled;
    struct unwound_batch *queue[QUEUED_BATCHES]; /* NULL until that batch is unwound. */
    size_t queued_bytes;
    size_t last_frames;                   /* Of the batch that was unwound last. */
    VECTOR(struct unwound_batch *) spare; /* The last is the likeliest to be in the cache. */
    VECTOR(struct unwinder *) unwinders;  /* Those not in use. */
    bool is_feeding, is_sinking, at_end, caller_waits;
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
        ptrdiff_t left = &VECTOR_LAST(&batch->samples) - sample;
        if (left >= 3)
            __builtin_prefetch(sample[3].record.body);
        if (left >= 2)
            unwinder_prefetch(unwinder, &sample[2].record, &sample[1].record);
        if (left >= 1)
            prefetch_record(&sample[1].record, used);
        const struct trace *trace = unwinder_run(unwinder, sample);
        used = stack_used(trace);
        trace_batch_add(result, &sample->facts, trace);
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

static bool can_sink(const struct pipeline *pipeline)
{
    return !pipeline->is_sinking && pipeline->sunk < pipeline->stitched;
}

static void help(void *context, size_t unused);

/* Gives up the lock, before work that takes a while. If other work is ready, another thread is
 * called in for it. */
static void unlock_for_work(struct pipeline *pipeline)
{
    bool has_work =
        can_feed(pipeline) || can_sink(pipeline) || pipeline->claimed < pipeline->filled;
    bool wakes_caller = pipeline->caller_waits && (has_work || pipeline->held < pipeline->unwound);
    bool calls = has_work && !wakes_caller && pipeline->helpers + 1 < pipeline->threads;
    pipeline->caller_waits &= !wakes_caller;
    pipeline->helpers += calls;
    pthread_mutex_unlock(&pipeline->lock);
    if (wakes_caller)
        task_signal(&pipeline->wakes_caller);
    if (calls)
        task_start(&pipeline->tasks, pipeline->threads, help, pipeline, 0);
}

static struct trace_batch *traces_at(const struct pipeline *pipeline, uint64_t number)
{
    return &pipeline->queue[number % QUEUED_BATCHES]->traces;
}

/* The four stages are called with the lock, and give it up while they work. */
static void sink_oldest(struct pipeline *pipeline)
{
    struct unwound_batch *batch = TAKE(pipeline->queue[pipeline->sunk % QUEUED_BATCHES]);
    pipeline->is_sinking = true;
    unlock_for_work(pipeline);
    critical_path_restart(max_u64(pipeline->sink_path, batch->traces.path));
    pipeline->sink.take(pipeline->sink.context, &batch->traces, &batch->codes);
    pipeline->sink_path = critical_path_now();
    pthread_mutex_lock(&pipeline->lock);
    pipeline->queued_bytes -= trace_batch_bytes(&batch->traces);
    VECTOR_PUSH(&pipeline->spare, batch);
    pipeline->sunk++;
    pipeline->is_sinking = false;
}

static void stitch_next(struct pipeline *pipeline)
{
    struct trace_batch *batch = traces_at(pipeline, pipeline->held++);
    bool is_last = pipeline->at_end && pipeline->held == pipeline->filled;
    pipeline->queued_bytes -= trace_batch_bytes(batch);
    unlock_for_work(pipeline);
    critical_path_restart(max_u64(pipeline->stitcher_path, batch->path));
    size_t finished = stitcher_add(pipeline->stitcher, batch, is_last);
    pipeline->stitcher_path = critical_path_now();
    pthread_mutex_lock(&pipeline->lock);
    for (; finished; finished--) {
        batch = traces_at(pipeline, pipeline->stitched++);
        batch->path = pipeline->stitcher_path;
        pipeline->queued_bytes += trace_batch_bytes(batch);
    }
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
}

static void prefetch_kernel(void *kernel, size_t unused)
{
    (void)unused;
    object_prefetch(kernel);
}

static void unwind_next(struct pipeline *pipeline)
{
    uint64_t number = pipeline->claimed++;
    struct unwound_batch *result = pipeline->spare.count
                                       ? pipeline->spare.items[--pipeline->spare.count]
                                       : NEW(struct unwound_batch);
    struct unwinder *unwinder = pipeline->unwinders.count
                                    ? pipeline->unwinders.items[--pipeline->unwinders.count]
                                    : NEW(struct unwinder);
    size_t last_frames = pipeline->last_frames;
    unlock_for_work(pipeline);
    critical_path_restart(batch_at(pipeline, number)->path);
    trace_batch_reset(&result->traces, batch_at(pipeline, number)->samples.count, 2 * last_frames);
    struct unwind_info *kernel =
        unwind_batch(unwinder, batch_at(pipeline, number), &result->traces);
    stack_codes_make(&result->codes, &result->traces);
    result->traces.path = critical_path_now();
    /* Reading the kernel's symbols is one long task: start it while others have work. */
    if (kernel && pipeline->threads > 1 && !atomic_flag_test_and_set(&pipeline->kernel_prefetched))
        task_start(&pipeline->background, pipeline->threads, prefetch_kernel, kernel->object, 0);
    pthread_mutex_lock(&pipeline->lock);
    VECTOR_PUSH(&pipeline->unwinders, unwinder);
    pipeline->queue[number % QUEUED_BATCHES] = result;
    pipeline->last_frames = result->traces.frames.count;
    pipeline->queued_bytes += trace_batch_bytes(&result->traces);
    while (pipeline->unwound < pipeline->claimed &&
           pipeline->queue[pipeline->unwound % QUEUED_BATCHES])
        pipeline->unwound++;
    if (!pipeline->stitcher)
        pipeline->stitched = pipeline->held = pipeline->unwound;
}

/* Returns whether there was work. Without `prefers_sink`, the sink comes last. */
static bool work(struct pipeline *pipeline, bool prefers_sink)
{
    bool can_unwind = pipeline->claimed < pipeline->filled;
    if (can_sink(pipeline) && (prefers_sink || (!can_unwind && !can_feed(pipeline))))
        sink_oldest(pipeline);
    else if (can_feed(pipeline))
        feed(pipeline);
    else if (can_unwind)
        unwind_next(pipeline);
    else
        return false;
    return true;
}

/* Returns whether it stopped only to make way. */
static bool work_while_free(struct pipeline *pipeline)
{
    SCOPED_LOCK(&pipeline->lock);
    bool has_worked;
    /* A single helper leaves the sink to the caller, in whose cache the sink's tables then stay.
     * With more threads the sink is the bottleneck, and must not wait. */
    do
        has_worked = work(pipeline, pipeline->threads > 2);
    while (has_worked && !background_task_waits());
    pipeline->helpers -= !has_worked;
    if (pipeline->caller_waits)
        task_signal(&pipeline->wakes_caller);
    return has_worked;
}

/* A helper never waits. It goes back to the pool, which may have other work. */
static void help(void *context, size_t unused)
{
    (void)unused;
    struct pipeline *pipeline = context;
    critical_path_restart(0);
    if (work_while_free(pipeline))
        task_start(&pipeline->tasks, pipeline->threads, help, pipeline, 0);
}

/* All may be waiting for one batch, whose unwinding sweeps a large object's code. */
static void help_until_woken(struct pipeline *pipeline)
{
    pipeline->caller_waits = true;
    pipeline->wakes_caller = false;
    pthread_mutex_unlock(&pipeline->lock);
    task_group_help_until(&pipeline->tasks, &pipeline->wakes_caller);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->caller_waits = false;
}

/* Only this thread stitches, since that waits for tasks of its own. */
static void run_to_the_end(struct pipeline *pipeline)
{
    SCOPED_LOCK(&pipeline->lock);
    while (!pipeline->at_end || pipeline->sunk < pipeline->filled) {
        if (pipeline->held < pipeline->unwound && (pipeline->threads > 1 || !can_sink(pipeline)))
            stitch_next(pipeline);
        else if (!work(pipeline, true))
            help_until_woken(pipeline);
    }
}

static void pipeline_free(struct pipeline *pipeline)
{
    stitcher_destroy(pipeline->stitcher);
    for (size_t i = 0; i < pipeline->batch_count; i++)
        VECTOR_FREE(&pipeline->batches[i].samples);
    free(pipeline->batches);
    VECTOR_EACH (batch, &pipeline->spare) {
        trace_batch_free(&(*batch)->traces);
        stack_codes_free(&(*batch)->codes);
        free(*batch);
    }
    VECTOR_FREE(&pipeline->spare);
    VECTOR_EACH (unwinder, &pipeline->unwinders) {
        unwinder_free(*unwinder);
        free(*unwinder);
    }
    VECTOR_FREE(&pipeline->unwinders);
}

void pipeline_run(struct feeder *feeder, unsigned threads, bool stitches, struct batch_sink sink)
{
    size_t backlog = threads == 1                                     ? 1
                     : perf_reader_header(feeder->reader)->compressed ? BACKLOG_IF_COMPRESSED
                                                                      : BACKLOG;
    CLEANUP(pipeline_free)
    struct pipeline pipeline = {
        .feeder = feeder,
        .stitcher = stitches ? stitcher_create(threads) : NULL,
        .sink = sink,
        .threads = threads,
        /* Half as many again as threads, so that the others can run ahead of a slow batch. */
        .batch_count = min_u64(threads + threads / 2 + backlog, QUEUED_BATCHES),
        .backlog = backlog,
        .max_queued_bytes = QUEUED_BYTES + (size_t)threads * QUEUED_BYTES_PER_THREAD,
        .tasks = task_group_nested(),
        .feeder_path = critical_path_now(),
        .kernel_prefetched = ATOMIC_FLAG_INIT,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    pipeline.batches = NEW_ARRAY(struct sample_batch, pipeline.batch_count);
    run_to_the_end(&pipeline);
    critical_path_restart(pipeline.sink_path);
    task_group_wait(&pipeline.tasks);
    task_group_wait(&pipeline.background);
    take_back(&pipeline, pipeline.unwound);
}
