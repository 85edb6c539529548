#include "analyzer/pipeline.h"

#include "analyzer/unwind/binary.h"
#include "analyzer/unwind/unwinder.h"

enum {
    /* Beyond one for each thread: how far the others may run ahead of a slow batch. */
    SPARE_BATCHES = 5,
    /* More threads than this only wait for the feeder, while each holds a batch in memory. */
    MOST_THREADS = 32,
    CACHE_LINE = 64,
    SAMPLE_FIELDS = 512, /* About the bytes before the dump. */
    SMALL_RECORD = 2048, /* It has no dump, and is all read. */
    MOST_PREFETCHED = 8192,
};

struct unwound {
    size_t frame_count;
    struct trace_outcome outcome;
};

struct batch {
    struct sample_batch read;
    VECTOR(struct unwound) traces;
    VECTOR(struct trace_frame) frames;
    bool is_unwound; /* Under the lock. */
};

/* Batch number n is at n % batch_count. taken_back <= sunk <= filled. */
struct pipeline {
    struct feeder *feeder;
    struct trace_sink sink;
    struct batch *batches;
    size_t batch_count;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    uint64_t filled, sunk;
    uint64_t taken_back; /* Belongs to the thread that is feeding. */
    bool is_feeding, at_end, kernel_prefetched;
};

static struct batch *batch_at(const struct pipeline *pipeline, uint64_t number)
{
    return &pipeline->batches[number % pipeline->batch_count];
}

static void take_back(struct pipeline *pipeline, uint64_t sunk)
{
    for (; pipeline->taken_back < sunk; pipeline->taken_back++)
        feeder_take_back(pipeline->feeder, &batch_at(pipeline, pipeline->taken_back)->read);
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
            return min_u64(VECTOR_LAST(&trace->frames).sp - frame->sp, MOST_PREFETCHED);
    return 0;
}

/* Gives the kernel's binary if a sample was taken there. */
static struct binary *unwind_batch(struct unwinder *unwinder, struct batch *batch)
{
    struct binary *kernel = NULL;
    size_t used = 0;
    batch->traces.count = batch->frames.count = 0;
    VECTOR_EACH (sample, &batch->read.samples) {
        if (sample < &VECTOR_LAST(&batch->read.samples))
            prefetch_record(&sample[1].record, used);
        const struct trace *trace = unwinder_run(unwinder, sample);
        used = stack_used(trace);
        VECTOR_PUSH(&batch->traces, (struct unwound){trace->frames.count, trace->outcome});
        VECTOR_APPEND(&batch->frames, trace->frames.items, trace->frames.count);
        if (perf_record_cpumode(&sample->record) == PERF_CPUMODE_KERNEL)
            kernel = sample->surroundings.kernel_binary;
    }
    unwinder_forget_spaces(unwinder);
    return kernel;
}

static void sink_batch(const struct trace_sink *sink, const struct batch *batch)
{
    const struct trace_frame *frames = batch->frames.items;
    for (size_t i = 0; i < batch->traces.count; i++) {
        const struct unwound *trace = &batch->traces.items[i];
        struct trace_view view = {frames, trace->frame_count, trace->outcome};
        sink->take(sink->context, &batch->read.samples.items[i].facts, &view);
        frames += trace->frame_count;
    }
}

/* These three are called with the lock, and give it up while they work. */
static void sink_oldest(struct pipeline *pipeline)
{
    struct batch *batch = batch_at(pipeline, pipeline->sunk);
    pthread_mutex_unlock(&pipeline->lock);
    sink_batch(&pipeline->sink, batch);
    pthread_mutex_lock(&pipeline->lock);
    batch->is_unwound = false;
    pipeline->sunk++;
    pthread_cond_broadcast(&pipeline->changed);
}

static struct batch *feed(struct pipeline *pipeline)
{
    struct batch *batch = batch_at(pipeline, pipeline->filled++);
    uint64_t sunk = pipeline->sunk;
    pipeline->is_feeding = true;
    pthread_mutex_unlock(&pipeline->lock);
    take_back(pipeline, sunk);
    bool more = feeder_fill(pipeline->feeder, &batch->read);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->is_feeding = false;
    pipeline->at_end = !more;
    pthread_cond_broadcast(&pipeline->changed);
    return batch;
}

static void unwind(struct pipeline *pipeline, struct unwinder *unwinder, struct batch *batch,
                   bool may_prefetch)
{
    pthread_mutex_unlock(&pipeline->lock);
    struct binary *kernel = unwind_batch(unwinder, batch);
    pthread_mutex_lock(&pipeline->lock);
    batch->is_unwound = true;
    pthread_cond_broadcast(&pipeline->changed);
    /* Reading the kernel's symbols is one long task: start it while others have work. */
    if (kernel && may_prefetch && !pipeline->kernel_prefetched) {
        pipeline->kernel_prefetched = true;
        pthread_mutex_unlock(&pipeline->lock);
        object_prefetch(kernel->object);
        pthread_mutex_lock(&pipeline->lock);
    }
}

static void work(void *context, size_t index)
{
    struct pipeline *pipeline = context;
    struct unwinder unwinder = {0};
    bool runs_sink = index == 0;
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->at_end || (runs_sink && pipeline->sunk < pipeline->filled)) {
        if (runs_sink && batch_at(pipeline, pipeline->sunk)->is_unwound)
            sink_oldest(pipeline);
        else if (!pipeline->at_end && !pipeline->is_feeding &&
                 pipeline->filled - pipeline->sunk < pipeline->batch_count)
            unwind(pipeline, &unwinder, feed(pipeline), !runs_sink);
        else
            pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    }
    pthread_mutex_unlock(&pipeline->lock);
    unwinder_free(&unwinder);
}

void pipeline_run(struct feeder *feeder, unsigned threads, struct trace_sink sink)
{
    threads = min_u64(threads, MOST_THREADS);
    struct pipeline pipeline = {
        .feeder = feeder,
        .sink = sink,
        .batch_count = threads + SPARE_BATCHES,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    pipeline.batches = NEW_ARRAY(struct batch, pipeline.batch_count);
    parallel_for(threads, threads, work, &pipeline);
    take_back(&pipeline, pipeline.sunk);
    for (size_t i = 0; i < pipeline.batch_count; i++) {
        VECTOR_FREE(&pipeline.batches[i].read.samples);
        VECTOR_FREE(&pipeline.batches[i].traces);
        VECTOR_FREE(&pipeline.batches[i].frames);
    }
    free(pipeline.batches);
}
