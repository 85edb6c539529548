#include "analyzer/stitch/stitcher.h"

#include "analyzer/stitch/cut_stacks.h"
#include "analyzer/stitch/indexing.h"

/* Each pair of limits ends with whichever is reached first. */
enum {
    /* A step is long enough to share among threads, and short beside the look-ahead. */
    STEP_SAMPLES = 2048,
    STEP_FRAMES = 16384,
    /* Looking further ahead lets later samples evict the calls that a cut one needs. */
    SAMPLES_AHEAD = 8192,
    FRAMES_AHEAD = 24576,
    /* Where dumps have two sizes, the next large one of a thread may be far ahead. */
    FRAMES_AHEAD_OF_LARGE_DUMPS = 98304,
};

/* Indexing traces is most of the stitcher's cost. So whole traces are indexed only at the start,
 * if their dumps are the large ones of a recording that has two sizes, and for one in eight, which
 * is enough to catch the frames that live long. The others give the frames that a stack could need
 * which is cut in their block of samples or in one beside it. */
enum {
    INDEXED_AT_START = 2048,
    BLOCK_SAMPLES = 48,
    INDEXING_INTERVAL = 8,
};

#define NOT_CUT UINT64_MAX

/* A place in the recording: how much has come before it. */
struct stream_position {
    uint64_t samples, frames;
};

struct held_batch {
    struct trace_batch *batch;
    struct stream_position end;
    bool has_cuts;
};

/* A sample that has not been offered to the index yet. */
struct fresh_sample {
    const struct trace_batch *batch;
    const struct batched_trace *trace;
    uint64_t cut_at; /* The CFA of the frame at which its dump ends, or NOT_CUT. */
    bool is_wanted;
};

struct stitcher {
    unsigned threads;
    struct process_table processes;
    struct indexing indexing;
    struct cut_stacks cut_stacks;
    VECTOR(struct held_batch) held;
    VECTOR(struct fresh_sample) fresh;
    struct stream_position taken, last_step;
    uint64_t unwanted, frames_ahead;
    uint64_t last_cut_at; /* The lowest in the block before the fresh samples. */
    uint32_t smallest_dump;
};

struct stitcher *stitcher_create(unsigned threads)
{
    struct stitcher *stitcher = NEW(struct stitcher);
    stitcher->threads = threads;
    stitcher->frames_ahead = FRAMES_AHEAD;
    stitcher->last_cut_at = NOT_CUT;
    cut_stacks_init(&stitcher->cut_stacks);
    return stitcher;
}

void stitcher_destroy(struct stitcher *stitcher)
{
    if (!stitcher)
        return;
    process_table_free(&stitcher->processes);
    indexing_free(&stitcher->indexing);
    cut_stacks_free(&stitcher->cut_stacks);
    VECTOR_FREE(&stitcher->held);
    VECTOR_FREE(&stitcher->fresh);
    free(stitcher);
}

/* Whether a sample's dump is of the larger of two sizes. The kernel shortens the largest dumps a
 * little to fit a record, so sizes that are nearly equal count as one. */
static bool note_dump_size(struct stitcher *stitcher, uint64_t room)
{
    if (!room)
        return false;
    uint64_t smallest = stitcher->smallest_dump ?: room;
    if (room >= 2 * smallest || smallest >= 2 * room)
        stitcher->frames_ahead = FRAMES_AHEAD_OF_LARGE_DUMPS;
    stitcher->smallest_dump = min_u64(smallest, room);
    return room >= 2 * smallest;
}

static void hold(struct stitcher *stitcher, struct trace_batch *batch)
{
    bool has_cuts = false;
    VECTOR_EACH (trace, &batch->traces) {
        struct bridger *bridger =
            &process_table_get(&stitcher->processes, &trace->facts.lineage)->bridger;
        bridger->samples++;
        struct trace_view view = trace_batch_unwound(batch, trace);
        uint64_t cut_at = NOT_CUT;
        if (can_continue(&view)) {
            has_cuts = true;
            struct known_frame last = known_frame_of(&view, view.count - 1);
            bridger_expect(bridger, &last);
            cut_at = last.cfa;
        }
        uint64_t number = stitcher->taken.samples++;
        bool is_large = note_dump_size(stitcher, trace->facts.dump_room);
        VECTOR_PUSH(&stitcher->fresh,
                    (struct fresh_sample){.batch = batch,
                                          .trace = trace,
                                          .is_wanted = is_large || number < INDEXED_AT_START,
                                          .cut_at = cut_at});
    }
    stitcher->taken.frames += batch->frames.count;
    VECTOR_PUSH(&stitcher->held,
                (struct held_batch){.batch = batch, .end = stitcher->taken, .has_cuts = has_cuts});
}

static uint64_t lowest_cut_in_block(const struct stitcher *stitcher, size_t first)
{
    uint64_t lowest = NOT_CUT;
    for (size_t i = first; i < min_u64(first + BLOCK_SAMPLES, stitcher->fresh.count); i++)
        lowest = min_u64(lowest, stitcher->fresh.items[i].cut_at);
    return lowest;
}

static void offer(struct stitcher *stitcher, const struct fresh_sample *fresh, uint64_t lowest_cut)
{
    if (fresh->is_wanted || ++stitcher->unwanted % INDEXING_INTERVAL == 0)
        lowest_cut = 0;
    if (lowest_cut == NOT_CUT || !fresh->trace->count)
        return;
    const struct sample_facts *facts = &fresh->trace->facts;
    struct trace_view view = trace_batch_unwound(fresh->batch, fresh->trace);
    indexing_queue(&stitcher->indexing,
                   &process_table_get(&stitcher->processes, &facts->lineage)->index, facts, &view,
                   lowest_cut);
}

/* Unless it takes all, it leaves the blocks whose successor is not whole yet. */
static void index_fresh(struct stitcher *stitcher, bool takes_all)
{
    size_t done = 0, count = stitcher->fresh.count;
    uint64_t own = lowest_cut_in_block(stitcher, 0);
    while (takes_all ? done < count : done + 2 * BLOCK_SAMPLES <= count) {
        size_t end = min_u64(done + BLOCK_SAMPLES, count);
        uint64_t next = lowest_cut_in_block(stitcher, end);
        uint64_t lowest = min_u64(min_u64(stitcher->last_cut_at, own), next);
        for (; done < end; done++)
            offer(stitcher, &stitcher->fresh.items[done], lowest);
        stitcher->last_cut_at = own;
        own = next;
    }
    VECTOR_DROP_FIRST(&stitcher->fresh, done);
    indexing_run(&stitcher->indexing, stitcher->threads);
}

static bool has_waited(const struct stitcher *stitcher, const struct held_batch *held)
{
    uint64_t samples_since = stitcher->taken.samples - held->end.samples;
    return samples_since >= stitcher->fresh.count &&
           (!held->has_cuts || samples_since >= SAMPLES_AHEAD ||
            stitcher->taken.frames - held->end.frames >= stitcher->frames_ahead);
}

/* Finishes at least so many batches, and returns how many. */
static size_t step(struct stitcher *stitcher, size_t at_least)
{
    process_table_trim(&stitcher->processes);
    index_fresh(stitcher, at_least > 0);
    size_t count = 0;
    VECTOR_EACH (held, &stitcher->held) {
        if (count >= at_least && !has_waited(stitcher, held))
            break;
        if (held->has_cuts)
            cut_stacks_queue(&stitcher->cut_stacks, &stitcher->processes, held->batch);
        count++;
    }
    cut_stacks_continue(&stitcher->cut_stacks, stitcher->threads);
    VECTOR_DROP_FIRST(&stitcher->held, count);
    stitcher->last_step = stitcher->taken;
    return count;
}

size_t stitcher_add(struct stitcher *stitcher, struct trace_batch *batch, bool is_last)
{
    hold(stitcher, batch);
    if (is_last)
        return step(stitcher, stitcher->held.count);
    if (stitcher->held.count == STITCHER_MAX_BATCHES)
        return step(stitcher, STITCHER_MAX_BATCHES / 4);
    bool is_due = stitcher->taken.samples - stitcher->last_step.samples >= STEP_SAMPLES ||
                  stitcher->taken.frames - stitcher->last_step.frames >= STEP_FRAMES;
    return is_due ? step(stitcher, 0) : 0;
}
