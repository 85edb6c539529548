#include "analyzer/stitch/stitcher.h"

#include "analyzer/stitch/processes.h"

/* How far the stitcher looks ahead: whichever limit is reached first. Looking further lets later
 * samples evict the calls that a cut one needs. */
enum {
    HELD_SAMPLES = 8192,
    USUAL_FRAMES = 32768,
    /* Where dumps have two sizes, the next large one of a thread may be far ahead. */
    HELD_FRAMES = 131072,
    /* While no sample waits for later ones, less of the ring is used, and stays in the cache. */
    IDLE_FRAMES = 3072,
};

/* Indexing traces is most of the stitcher's cost. So all samples are indexed only at the start,
 * near a cut one, and if their dumps are the large ones of a recording that has two sizes.
 * Elsewhere one in eight is enough to catch the frames that live long. */
enum {
    LEARNED_AT_START = 2048,
    LEARNED_AROUND_CUT = 64,
    LEARNING_INTERVAL = 8,
};

struct held_sample {
    struct sample_facts facts;
    struct trace_outcome outcome;
    uint32_t first, count;
    bool waits;
};

/* Two rings. A trace's frames lie side by side, so the end of `frames` may go unused. */
struct stitcher {
    struct trace_sink next;
    struct process_table processes;
    struct code_facts code;
    struct trace joined;
    size_t oldest, held_count, next_frame;
    size_t waiting;   /* How many of the held ones are cut. */
    size_t unlearned; /* How many of the newest that are held. */
    size_t frame_limit;
    uint32_t smallest_dump;
    uint64_t taken, passed, learn_until;
    struct held_sample held[HELD_SAMPLES];
    struct trace_frame frames[HELD_FRAMES];
};

struct stitcher *stitcher_create(struct trace_sink next)
{
    struct stitcher *stitcher = NEW(struct stitcher);
    stitcher->next = next;
    stitcher->frame_limit = USUAL_FRAMES;
    stitcher->learn_until = LEARNED_AT_START;
    return stitcher;
}

void stitcher_destroy(struct stitcher *stitcher)
{
    process_table_free(&stitcher->processes);
    evidence_free(&stitcher->code.evidence);
    call_sites_free(&stitcher->code.call_sites);
    map_free(&stitcher->code.frame_sizes);
    trace_free(&stitcher->joined);
    free(stitcher);
}

static void pass_on(struct stitcher *stitcher, const struct sample_facts *facts,
                    const struct trace_view *trace)
{
    struct trace *joined = &stitcher->joined;
    struct trace_view view = *trace;
    if (can_continue(trace) &&
        continue_trace(process_table_get_with_parent(&stitcher->processes, &facts->lineage),
                       &stitcher->code, facts, trace, joined))
        view = (struct trace_view){.frames = joined->frames.items,
                                   .count = joined->frames.count,
                                   .outcome = joined->outcome};
    stitcher->next.take(stitcher->next.context, facts, &view);
}

static const struct held_sample *held_at(const struct stitcher *stitcher, size_t age)
{
    return &stitcher->held[(stitcher->oldest + age) % HELD_SAMPLES];
}

static struct trace_view view_of(const struct stitcher *stitcher, const struct held_sample *held)
{
    return (struct trace_view){
        .frames = stitcher->frames + held->first, .count = held->count, .outcome = held->outcome};
}

static void learn(struct stitcher *stitcher, const struct sample_facts *facts,
                  const struct trace_view *trace)
{
    if (trace->count)
        caller_index_add(&process_table_get(&stitcher->processes, &facts->lineage)->index, facts,
                         trace);
}

static void learn_next(struct stitcher *stitcher, bool is_wanted)
{
    const struct held_sample *held =
        held_at(stitcher, stitcher->held_count - stitcher->unlearned--);
    struct trace_view trace = view_of(stitcher, held);
    if (is_wanted || ++stitcher->passed % LEARNING_INTERVAL == 0)
        learn(stitcher, &held->facts, &trace);
}

static void learn_held(struct stitcher *stitcher)
{
    while (stitcher->unlearned)
        learn_next(stitcher, stitcher->unlearned <= LEARNED_AROUND_CUT);
}

static void pass_on_oldest(struct stitcher *stitcher)
{
    const struct held_sample *held = held_at(stitcher, 0);
    struct trace_view trace = view_of(stitcher, held);
    if (stitcher->unlearned == stitcher->held_count)
        learn_next(stitcher, false);
    stitcher->waiting -= held->waits;
    pass_on(stitcher, &held->facts, &trace);
    stitcher->oldest = (stitcher->oldest + 1) % HELD_SAMPLES;
    stitcher->held_count--;
}

void stitcher_flush(struct stitcher *stitcher)
{
    while (stitcher->held_count)
        pass_on_oldest(stitcher);
}

/* Passes on the oldest samples while they start between these frames. */
static void clear_frames(struct stitcher *stitcher, size_t first, size_t end)
{
    while (stitcher->held_count && stitcher->held[stitcher->oldest].first >= first &&
           stitcher->held[stitcher->oldest].first < end)
        pass_on_oldest(stitcher);
}

/* Whether a sample's dump is of the larger of two sizes. The kernel shortens the largest dumps a
 * little to fit a record, so sizes that are nearly equal count as one. */
static bool note_dump_size(struct stitcher *stitcher, uint64_t room)
{
    if (!room)
        return false;
    uint64_t smallest = stitcher->smallest_dump ?: room;
    if (room >= 2 * smallest || smallest >= 2 * room)
        stitcher->frame_limit = HELD_FRAMES;
    stitcher->smallest_dump = min_u64(smallest, room);
    return room >= 2 * smallest;
}

static void take(void *context, const struct sample_facts *facts, const struct trace_view *trace)
{
    struct stitcher *stitcher = context;
    stitcher->taken++;
    struct bridger *bridger = &process_table_get(&stitcher->processes, &facts->lineage)->bridger;
    bridger->samples++;
    bool has_large_dump = note_dump_size(stitcher, facts->dump_room);
    bool waits = can_continue(trace);
    if (waits) {
        stitcher->learn_until =
            max_u64(stitcher->learn_until, stitcher->taken + LEARNED_AROUND_CUT);
        struct known_frame last = known_frame_of(trace, trace->count - 1);
        bridger_expect(bridger, &last);
    }
    /* Even an empty trace takes some room, so that no two start at the same frame. */
    size_t room = trace->count ?: 1;
    if (UNLIKELY(room > USUAL_FRAMES)) {
        learn_held(stitcher);
        stitcher_flush(stitcher);
        learn(stitcher, facts, trace);
        pass_on(stitcher, facts, trace);
        return;
    }
    if (stitcher->held_count == HELD_SAMPLES)
        pass_on_oldest(stitcher);
    stitcher->waiting += waits;
    if (stitcher->next_frame + room > (stitcher->waiting ? stitcher->frame_limit : IDLE_FRAMES)) {
        clear_frames(stitcher, stitcher->next_frame, HELD_FRAMES);
        stitcher->next_frame = 0;
    }
    size_t first = stitcher->next_frame;
    stitcher->next_frame += room;
    clear_frames(stitcher, first, stitcher->next_frame);
    if (trace->count)
        memcpy(stitcher->frames + first, trace->frames, trace->count * sizeof *trace->frames);
    stitcher->held[(stitcher->oldest + stitcher->held_count++) % HELD_SAMPLES] =
        (struct held_sample){.facts = *facts,
                             .outcome = trace->outcome,
                             .first = first,
                             .count = trace->count,
                             .waits = waits};
    stitcher->unlearned++;
    if (stitcher->taken <= stitcher->learn_until) {
        learn_held(stitcher);
    } else if (has_large_dump) {
        while (stitcher->unlearned)
            learn_next(stitcher, stitcher->unlearned == 1);
    }
}

struct trace_sink stitcher_sink(struct stitcher *stitcher)
{
    return (struct trace_sink){.take = take, .context = stitcher};
}
