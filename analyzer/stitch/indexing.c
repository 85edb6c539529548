#include "analyzer/stitch/indexing.h"

#include "base/parallel.h"

enum {
    FRAMES_PER_RUN = 4096, /* About 20 microseconds of work. */
    RECENT_THREADS = 64,   /* Those whose last trace a run remembers. */
    /* Outer frames that a trace shares with the thread's last one are not indexed again, except in
     * every so many samples, which keeps their entries from being evicted. */
    REFRESH_INTERVAL = 16,
    /* Nearly every lookup misses the processor's cache. So many loads are started together. */
    LOOKUPS_AT_ONCE = 64,
};

struct queued_trace {
    struct index_moment at;
    struct trace_view trace; /* Its frames in user space. */
    uint64_t lowest_cfa;
    uint32_t lineage;
    bool has_new_end; /* Its outermost frames differ from those of the thread's last trace. */
};

typedef VECTOR(struct seen_frame) seen_frames;

struct trace_run {
    size_t first, end;
    seen_frames shards[INDEX_SHARDS];
};

struct shard_news {
    _Alignas(CACHE_LINE) VECTOR(struct slot_change) changes;
};

void indexing_free(struct indexing *indexing)
{
    VECTOR_FREE(&indexing->traces);
    VECTOR_EACH (run, &indexing->runs)
        for (size_t shard = 0; shard < INDEX_SHARDS; shard++)
            VECTOR_FREE(&run->shards[shard]);
    VECTOR_FREE(&indexing->runs);
    for (size_t shard = 0; indexing->news && shard < INDEX_SHARDS; shard++)
        VECTOR_FREE(&indexing->news[shard].changes);
    free(indexing->news);
}

void indexing_queue(struct indexing *indexing, struct caller_index *index,
                    const struct sample_facts *facts, const struct trace_view *trace,
                    uint64_t lowest_cfa)
{
    if (!indexing->run_count || indexing->frames_in_run >= FRAMES_PER_RUN) {
        VECTOR_EXTEND_TO(&indexing->runs, indexing->run_count);
        indexing->runs.items[indexing->run_count++].first = indexing->traces.count;
        indexing->frames_in_run = 0;
    }
    VECTOR_PUSH(&indexing->traces,
                (struct queued_trace){
                    .at = {.index = index, .time = facts->time, .sample = ++index->samples},
                    .trace = *trace,
                    .lowest_cfa = lowest_cfa,
                    .lineage = facts->lineage.id});
    indexing->runs.items[indexing->run_count - 1].end = indexing->traces.count;
    indexing->frames_in_run += trace->count;
}

static void prefetch_frames(const struct trace_view *trace)
{
    for (size_t at = 0; at < trace->count * sizeof *trace->frames; at += CACHE_LINE)
        __builtin_prefetch((const char *)trace->frames + at);
}

/* The kernel's frames have no stack pointer. */
static void leave_out_inner_frames(struct trace_view *trace, uint64_t lowest_cfa)
{
    for (; trace->count && !trace->frames->sp; trace->count--)
        trace->frames++;
    for (; trace->count > MAX_START_FRAMES + 1 && trace->frames[1].sp < lowest_cfa; trace->count--)
        trace->frames++;
}

/* The frames of a trace whose callers the thread's last trace has shown. Where one of the two was
 * cut further out than the other, they are aligned by their stack pointers. */
static struct range repeated_frames(const struct trace_view *trace, const struct trace_view *last)
{
    size_t end = trace->count, last_end = last->count;
    while (end && trace->frames[end - 1].sp > last->frames[last_end - 1].sp)
        end--;
    while (end && last_end && last->frames[last_end - 1].sp > trace->frames[end - 1].sp)
        last_end--;
    size_t start = end;
    for (; start && last_end; start--, last_end--) {
        const struct trace_frame *now = &trace->frames[start - 1];
        const struct trace_frame *then = &last->frames[last_end - 1];
        if (now->site != then->site || now->sp != then->sp || now->saved_hash != then->saved_hash)
            break;
    }
    return start < end ? (struct range){.start = start, .end = end - 1} : (struct range){0};
}

static void sort_frames(struct trace_run *run, const struct queued_trace *queued, size_t first,
                        size_t end)
{
    const struct trace_view *trace = &queued->trace;
    for (size_t i = first; i <= end; i++)
        __builtin_prefetch(trace->frames[i].site);
    for (size_t i = first; i < end; i++) {
        const struct trace_frame *frame = &trace->frames[i];
        if (!frame->sp || !frame[1].sp || !frame->site || !frame[1].site)
            continue;
        struct known_frame known = known_frame_of(trace, i);
        uint64_t key = slot_key(&known);
        seen_frames *shard = &run->shards[slot_shard(key)];
        VECTOR_RESERVE(shard, shard->count + 1);
        struct seen_frame *seen = &shard->items[shard->count++];
        seen->at = &queued->at;
        seen->slot_key = key;
        seen->call_key = frame->site->role == SITE_RETURN ? call_key(key, &known) : 0;
        seen->saved_hash = known.saved_hash;
        seen->caller = known_frame_of(trace, i + 1);
        seen->frame = frame;
    }
}

static void take_apart(void *context, size_t number)
{
    struct indexing *indexing = context;
    struct trace_run *run = &indexing->runs.items[number];
    for (size_t shard = 0; shard < INDEX_SHARDS; shard++)
        run->shards[shard].count = 0;
    struct {
        const struct queued_trace *trace;
        unsigned age;
    } recent[RECENT_THREADS] = {0};
    for (size_t i = run->first; i < run->end; i++) {
        struct queued_trace *queued = &indexing->traces.items[i];
        struct trace_view *trace = &queued->trace;
        if (i + 1 < run->end)
            prefetch_frames(&queued[1].trace);
        leave_out_inner_frames(trace, queued->lowest_cfa);
        if (!trace->count)
            continue;
        __auto_type last = &recent[queued->lineage % RECENT_THREADS];
        struct range repeated = {0};
        if (last->trace && last->trace->lineage == queued->lineage &&
            ++last->age % REFRESH_INTERVAL)
            repeated = repeated_frames(trace, &last->trace->trace);
        last->trace = queued;
        size_t outermost = trace->count - 1;
        queued->has_new_end = trace_ran_out(&trace->outcome) || repeated.end < outermost ||
                              repeated.end - repeated.start <= MAX_START_FRAMES;
        sort_frames(run, queued, 0, repeated.start);
        sort_frames(run, queued, repeated.end, outermost);
    }
}

static void update_shard(void *context, size_t shard)
{
    struct indexing *indexing = context;
    __auto_type changes = &indexing->news[shard].changes;
    changes->count = 0;
    for (size_t run = 0; run < indexing->run_count; run++) {
        const seen_frames *seen = &indexing->runs.items[run].shards[shard];
        VECTOR_RESERVE(changes, changes->count + seen->count);
        for (size_t first = 0; first < seen->count; first += LOOKUPS_AT_ONCE)
            changes->count += caller_index_add_frames(seen->items + first,
                                                      min_u64(LOOKUPS_AT_ONCE, seen->count - first),
                                                      changes->items + changes->count);
    }
}

static void update_functions(const struct indexing *indexing)
{
    VECTOR_EACH (queued, &indexing->traces)
        if (queued->has_new_end)
            caller_index_add_root(&queued->at, queued->lineage, &queued->trace);
    for (size_t shard = 0; shard < INDEX_SHARDS; shard++)
        caller_index_add_to_functions(indexing->news[shard].changes.items,
                                      indexing->news[shard].changes.count);
}

static void update_stack_pointers(const struct indexing *indexing)
{
    for (size_t shard = 0; shard < INDEX_SHARDS; shard++)
        caller_index_add_to_stack_pointers(indexing->news[shard].changes.items,
                                           indexing->news[shard].changes.count);
    VECTOR_EACH (queued, &indexing->traces)
        if (queued->has_new_end)
            caller_index_add_outermost(&queued->at, &queued->trace);
}

static void update_other_tables(void *indexing, size_t which)
{
    which ? update_stack_pointers(indexing) : update_functions(indexing);
}

void indexing_run(struct indexing *indexing, unsigned threads)
{
    if (!indexing->news)
        indexing->news = mem_alloc_lines(INDEX_SHARDS, sizeof *indexing->news);
    parallel_for(threads, indexing->run_count, take_apart, indexing);
    parallel_for(threads, INDEX_SHARDS, update_shard, indexing);
    parallel_for(threads, 2, update_other_tables, indexing);
    indexing->traces.count = indexing->run_count = 0;
}
