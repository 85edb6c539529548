#include "analyzer/trace_batch.h"

void trace_batch_reset(struct trace_batch *batch, size_t traces, size_t frames)
{
    VECTOR_RESERVE(&batch->traces, traces);
    if (!batch->frames.items)
        VECTOR_RESERVE(&batch->frames, frames);
    batch->traces.count = batch->frames.count = 0;
    batch->continuations.nodes.count = 0;
    batch->stitched_frames.count = batch->last_continuation.count = 0;
}

void trace_batch_free(struct trace_batch *batch)
{
    VECTOR_FREE(&batch->traces);
    VECTOR_FREE(&batch->frames);
    stack_tree_free(&batch->continuations);
    VECTOR_FREE(&batch->stitched_frames);
    VECTOR_FREE(&batch->last_continuation);
}

void trace_batch_add(struct trace_batch *batch, const struct sample_facts *facts,
                     const struct trace *trace)
{
    VECTOR_RESERVE(&batch->traces, batch->traces.count + 1);
    struct batched_trace *added = &batch->traces.items[batch->traces.count++];
    added->facts = *facts;
    added->outcome = trace->outcome;
    added->outermost = trace->frames.count ? VECTOR_LAST(&trace->frames).site : NULL;
    added->first = batch->frames.count;
    added->count = trace->frames.count;
    added->continuation = EMPTY_STACK;
    VECTOR_APPEND(&batch->frames, trace->frames.items, trace->frames.count);
}

static const struct trace_frame *stitched_frame(const struct trace_batch *batch, stack_id stack)
{
    return &batch->stitched_frames.items[stack_tree_node(&batch->continuations, stack).frame];
}

void trace_batch_continue(struct trace_batch *batch, struct batched_trace *trace,
                          const struct trace *whole)
{
    __auto_type last = &batch->last_continuation;
    const struct trace_frame *outermost = &VECTOR_LAST(&whole->frames);
    size_t depth = whole->frames.count - trace->count, shared = 0;
    while (shared < min_u64(depth, last->count) &&
           memcmp(stitched_frame(batch, last->items[shared]), outermost - shared,
                  sizeof *outermost) == 0)
        shared++;
    stack_id stack = shared ? last->items[shared - 1] : EMPTY_STACK;
    if (shared < depth)
        last->count = shared;
    for (; shared < depth; shared++) {
        stack = stack_tree_push_new(&batch->continuations, stack, batch->stitched_frames.count);
        VECTOR_PUSH(&batch->stitched_frames, *(outermost - shared));
        VECTOR_PUSH(last, stack);
    }
    trace->continuation = stack;
    trace->outermost = outermost->site;
    trace->outcome = whole->outcome;
}

struct trace_view trace_batch_whole(const struct trace_batch *batch,
                                    const struct batched_trace *trace, struct trace *scratch)
{
    struct trace_view view = trace_batch_unwound(batch, trace);
    if (!trace->continuation)
        return view;
    trace_copy(scratch, &view);
    for (stack_id stack = trace->continuation; stack;
         stack = stack_tree_node(&batch->continuations, stack).caller)
        VECTOR_PUSH(&scratch->frames, *stitched_frame(batch, stack));
    view.frames = scratch->frames.items;
    view.count = scratch->frames.count;
    return view;
}
