#include "analyzer/pipeline.h"

#include "analyzer/unwind/unwind_info.h"
#include "analyzer/unwind/unwinder.h"

enum {
    /* The feeder is one thread's work at a time, so it goes first until so many batches wait.
     * Where it decompresses, it is the longest stage, and its pace is uneven. */
    BACKLOG = 3,
    BACKLOG_IF_COMPRESSED = 12,
    /* Beyond those and one for each thread: how far the others may run ahead of a slow batch. */
    SPARE_BATCHES = 2,
    /* The sink's pace varies widely. It may fall behind by whichever of these is reached first. */
    QUEUED_BATCHES = 128,
    QUEUED_BYTES = 2 << 20,
    /* More threads than this only wait for the feeder, while each holds a batch in memory. */
    MAX_THREADS = 32,
    CACHE_LINE = 64,
    SAMPLE_FIELDS = 512, /* About the bytes before the dump. */
    SMALL_RECORD = 2048, /* It has no dump, and is all read. */
    MAX_PREFETCHED = 8192,
};

struct unwound {
    struct sample_facts facts;
    size_t frame_count;
    struct trace_outcome outcome;
};

/* What is left of a batch of samples. It is far smaller than their records. */
struct trace_batch {
    VECTOR(struct unwound) traces;
    VECTOR(struct trace_frame) frames;
};

/* Batches are numbered as they are filled. sunk <= unwound <= claimed <= filled. */
struct pipeline {
    struct feeder *feeder;
    struct trace_sink sink;
    struct sample_batch *batches; /* Number n is at n % batch_count. */
    size_t batch_count, backlog;
    uint64_t taken_back; /* Belongs to the thread that is feeding. */

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    uint64_t sunk, unwound, claimed, filled;
    struct trace_batch *queue[QUEUED_BATCHES]; /* NULL until that batch is unwound. */
    size_t queued_bytes;
    VECTOR(struct trace_batch *) spare; /* The last is the likeliest to be in the cache. */
    bool is_feeding, at_end, kernel_prefetched;
};

static struct sample_batch *batch_at(const struct pipeline *pipeline, uint64_t number)
{
    return &pipeline->batches[number % pipeline->batch_count];
}

static size_t bytes_of(const struct trace_batch *batch)
{
    return batch->traces.count * sizeof *batch->traces.items +
           batch->frames.count * sizeof *batch->frames.items;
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
    result->traces.count = result->frames.count = 0;
    VECTOR_EACH (sample, &batch->samples) {
        if (sample < &VECTOR_LAST(&batch->samples))
            prefetch_record(&sample[1].record, used);
        const struct trace *trace = unwinder_run(unwinder, sample);
        used = stack_used(trace);
        VECTOR_PUSH(&result->traces, (struct unwound){.facts = sample->facts,
                                                      .frame_count = trace->frames.count,
                                                      .outcome = trace->outcome});
        VECTOR_APPEND(&result->frames, trace->frames.items, trace->frames.count);
        if (perf_record_cpumode(&sample->record) == PERF_CPUMODE_KERNEL)
            kernel = sample->surroundings.kernel_info;
    }
    unwinder_forget_spaces(unwinder);
    return kernel;
}

static void sink_batch(const struct trace_sink *sink, const struct trace_batch *batch)
{
    const struct trace_frame *frames = batch->frames.items;
    VECTOR_EACH (trace, &batch->traces) {
        struct trace_view view = {
            .frames = frames, .count = trace->frame_count, .outcome = trace->outcome};
        sink->take(sink->context, &trace->facts, &view);
        frames += trace->frame_count;
    }
}

/* These three are called with the lock, and give it up while they work. */
static void sink_oldest(struct pipeline *pipeline)
{
    struct trace_batch *batch = TAKE(pipeline->queue[pipeline->sunk % QUEUED_BATCHES]);
    pthread_mutex_unlock(&pipeline->lock);
    sink_batch(&pipeline->sink, batch);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->queued_bytes -= bytes_of(batch);
    VECTOR_PUSH(&pipeline->spare, batch);
    pipeline->sunk++;
    pthread_cond_broadcast(&pipeline->changed);
}

static void feed(struct pipeline *pipeline)
{
    struct sample_batch *batch = batch_at(pipeline, pipeline->filled);
    uint64_t unwound = pipeline->unwound;
    pipeline->is_feeding = true;
    pthread_mutex_unlock(&pipeline->lock);
    take_back(pipeline, unwound);
    bool more = feeder_fill(pipeline->feeder, batch);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->filled++;
    pipeline->is_feeding = false;
    pipeline->at_end = !more;
    pthread_cond_broadcast(&pipeline->changed);
}

static void unwind_next(struct pipeline *pipeline, struct unwinder *unwinder, bool may_prefetch)
{
    uint64_t number = pipeline->claimed++;
    struct trace_batch *result = pipeline->spare.count
                                     ? pipeline->spare.items[--pipeline->spare.count]
                                     : NEW(struct trace_batch);
    pthread_mutex_unlock(&pipeline->lock);
    struct unwind_info *kernel = unwind_batch(unwinder, batch_at(pipeline, number), result);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->queue[number % QUEUED_BATCHES] = result;
    pipeline->queued_bytes += bytes_of(result);
    while (pipeline->unwound < pipeline->claimed &&
           pipeline->queue[pipeline->unwound % QUEUED_BATCHES])
        pipeline->unwound++;
    pthread_cond_broadcast(&pipeline->changed);
    /* Reading the kernel's symbols is one long task: start it while others have work. */
    if (kernel && may_prefetch && !pipeline->kernel_prefetched) {
        pipeline->kernel_prefetched = true;
        pthread_mutex_unlock(&pipeline->lock);
        object_prefetch(kernel->object);
        pthread_mutex_lock(&pipeline->lock);
    }
}

static bool can_feed(const struct pipeline *pipeline)
{
    return !pipeline->at_end && !pipeline->is_feeding &&
           pipeline->filled - pipeline->claimed < pipeline->backlog &&
           pipeline->filled - pipeline->unwound < pipeline->batch_count &&
           pipeline->filled - pipeline->sunk < QUEUED_BATCHES &&
           pipeline->queued_bytes < QUEUED_BYTES;
}

static void work(void *context, size_t index)
{
    struct pipeline *pipeline = context;
    struct unwinder unwinder = {0};
    bool runs_sink = index == 0;
    const uint64_t *done = runs_sink ? &pipeline->sunk : &pipeline->claimed;
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->at_end || *done < pipeline->filled) {
        if (runs_sink && pipeline->sunk < pipeline->unwound)
            sink_oldest(pipeline);
        else if (can_feed(pipeline))
            feed(pipeline);
        else if (pipeline->claimed < pipeline->filled)
            unwind_next(pipeline, &unwinder, !runs_sink);
        else
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    }
    pthread_mutex_unlock(&pipeline->lock);
    unwinder_free(&unwinder);
}

void pipeline_run(struct feeder *feeder, unsigned threads, struct trace_sink sink)
{
    threads = min_u64(threads, MAX_THREADS);
    size_t backlog = threads == 1                                     ? 1
                     : perf_reader_header(feeder->reader)->compressed ? BACKLOG_IF_COMPRESSED
                                                                      : BACKLOG;
    struct pipeline pipeline = {
        .feeder = feeder,
        .sink = sink,
        .batch_count = threads + backlog + SPARE_BATCHES,
        .backlog = backlog,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    pipeline.batches = NEW_ARRAY(struct sample_batch, pipeline.batch_count);
    parallel_for(threads, threads, work, &pipeline);
    take_back(&pipeline, pipeline.unwound);
    for (size_t i = 0; i < pipeline.batch_count; i++)
        VECTOR_FREE(&pipeline.batches[i].samples);
    free(pipeline.batches);
    VECTOR_EACH (batch, &pipeline.spare) {
        VECTOR_FREE(&(*batch)->traces);
        VECTOR_FREE(&(*batch)->frames);
        free(*batch);
    }
    VECTOR_FREE(&pipeline.spare);
}
