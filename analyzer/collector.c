#include "analyzer/collector.h"

enum {
    SITES_AHEAD = 8 /* A site was last used on another core, and takes a while to come. */
};

struct stack_step {
    uint32_t code;
    stack_id stack;
};

void collector_free(struct collector *collector)
{
    VECTOR_EACH (frame, &collector->frames)
        if (frame->site)
            atomic_store_explicit(&frame->site->code, 0, memory_order_relaxed);
    VECTOR_FREE(&collector->frames);
    id_index_free(&collector->other_codes);
    for (size_t i = 0; i < RECENT_STACKS; i++)
        VECTOR_FREE(&collector->recent[i].steps);
    VECTOR_FREE(&collector->entries);
    map_free(&collector->unmapped);
    arena_free(&collector->arena);
    profile_free(&collector->sums);
}

static struct site *unmapped_site(struct collector *collector, uint64_t address)
{
    union map_value *known = map_insert(&collector->unmapped, address);
    if (!known->pointer)
        known->pointer =
            arena_copy(&collector->arena, &(struct site){.address = address}, sizeof(struct site));
    return known->pointer;
}

struct frame_key {
    const struct collector *collector;
    struct coded_frame frame;
};

static bool frame_matches(const void *context, uint32_t code)
{
    const struct frame_key *key = context;
    const struct coded_frame *held = &key->collector->frames.items[code];
    return held->site == key->frame.site && held->tag == key->frame.tag &&
           held->is_root == key->frame.is_root;
}

static uint32_t intern_frame(struct collector *collector, struct coded_frame frame)
{
    uint32_t next = collector->frames.count, code = next;
    if (next == UINT32_MAX / TAG_COUNT)
        mem_exhausted();
    if (frame.site && !frame.is_root &&
        !atomic_load_explicit(&frame.site->code, memory_order_relaxed))
        atomic_store_explicit(&frame.site->code, (next + 1) * TAG_COUNT + frame.tag,
                              memory_order_relaxed);
    else
        code = id_index_intern(&collector->other_codes,
                               hash_combine((uintptr_t)frame.site, frame.tag), frame_matches,
                               &(struct frame_key){.collector = collector, .frame = frame}, next);
    if (code == next)
        VECTOR_PUSH(&collector->frames, frame);
    return code;
}

static inline uint32_t frame_code(struct collector *collector, struct site *site, unsigned tag)
{
    uint32_t code = site_code(site, tag);
    return code != NO_CODE
               ? code
               : intern_frame(collector, (struct coded_frame){.site = site, .tag = tag});
}

static void complete_codes(struct collector *collector, const struct trace_batch *batch,
                           struct stack_codes *codes)
{
    VECTOR_EACH (frame, &codes->uncoded) {
        if (&VECTOR_LAST(&codes->uncoded) - frame >= SITES_AHEAD)
            __builtin_prefetch(frame[SITES_AHEAD].site, 1);
        uint32_t *code = &codes->codes.items[frame->code];
        struct site *site = frame->site;
        if (UNLIKELY(!site && *code < GAP_TAG))
            site = unmapped_site(collector, unmapped_address(&batch->frames.items[frame->frame]));
        *code = frame_code(collector, site, *code);
    }
}

struct batch_copy {
    struct collector *collector;
    const struct trace_batch *batch;
};

static stack_id copy_stitched_frame(void *context, stack_id caller, uint32_t index)
{
    const struct batch_copy *copy = context;
    const struct trace_frame *frame = &copy->batch->stitched_frames.items[index];
    return stack_tree_push(&copy->collector->sums.stacks, caller,
                           frame_code(copy->collector, frame->site, frame->method));
}

/* The mark of a cut stack, and the frames that the stitcher added. */
static stack_id intern_base(struct batch_copy *copy, struct stack_copier *copier,
                            const struct batched_trace *trace)
{
    stack_id root = EMPTY_STACK;
    if (trace->outcome.end == END_CUT)
        root =
            stack_tree_push(&copy->collector->sums.stacks, root,
                            intern_frame(copy->collector,
                                         (struct coded_frame){.site = trace->outermost,
                                                              .tag = GAP_TAG + trace->outcome.cause,
                                                              .is_root = true}));
    return stack_copy(copier, root, trace->continuation, copy_stitched_frame, copy);
}

/* Of `depth` frames under the base, the first `shared` are the recent stack's. */
static stack_id intern_stack(struct stack_tree *tree, struct recent_stack *recent, stack_id base,
                             size_t depth, size_t shared, const uint32_t *codes)
{
    VECTOR_RESERVE(&recent->steps, depth);
    struct stack_step *steps = recent->steps.items;
    size_t level = 0;
    if (base == recent->base) {
        size_t most = min_u64(depth, recent->steps.count);
        for (level = shared; level < most && steps[level].code == codes[level - shared];)
            level++;
    }
    stack_id stack = level ? steps[level - 1].stack : base;
    for (; level < depth; level++) {
        uint32_t code = level < shared ? steps[level].code : codes[level - shared];
        stack = stack_tree_push(tree, stack, code);
        steps[level] = (struct stack_step){.code = code, .stack = stack};
    }
    recent->base = base;
    recent->steps.count = depth;
    return stack;
}

static unsigned stack_flags(const struct trace_outcome *outcome, bool has_gap)
{
    return (outcome->end == END_OUTERMOST && !has_gap ? STACK_COMPLETE : 0) |
           (outcome->stitched ? STACK_STITCHED : 0) | (outcome->skid ? STACK_SKID : 0);
}

const struct profile_entry *collector_add_stacks(struct collector *collector,
                                                 const struct trace_batch *batch,
                                                 struct stack_codes *codes)
{
    complete_codes(collector, batch, codes);
    struct batch_copy copy = {.collector = collector, .batch = batch};
    CLEANUP(stack_copier_free)
    struct stack_copier copier = stack_copier_create(&batch->continuations);
    VECTOR_RESERVE(&collector->entries, batch->traces.count);
    const uint32_t *next = codes->codes.items;
    for (size_t i = 0; i < batch->traces.count; i++) {
        const struct batched_trace *trace = &batch->traces.items[i];
        const struct sample_facts *facts = &trace->facts;
        struct coded_stack coded = codes->stacks.items[i];
        if (!sample_is_shown(facts))
            continue;
        stack_id stack =
            intern_stack(&collector->sums.stacks, &collector->recent[facts->thread % RECENT_STACKS],
                         intern_base(&copy, &copier, trace), trace->count, coded.shared, next);
        next += trace->count - coded.shared;
        collector->stacks_added++;
        collector->entries.items[i] = (struct profile_entry){
            .stack = stack,
            .thread = facts->thread,
            .event = facts->event,
            .flags = stack_flags(&trace->outcome, coded.has_gap),
            .weight = facts->weight,
            .samples = 1,
        };
    }
    return collector->entries.items;
}
