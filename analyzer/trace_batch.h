/* The traces of a run of samples, on their way from the unwinder to the collector. Zeroed is
 * empty. */
#pragma once

#include "analyzer/sample.h"
#include "analyzer/unwind/trace.h"
#include "base/critical_path.h"
#include "base/stack_tree.h"

struct batched_trace {
    struct sample_facts facts;
    struct trace_outcome outcome;
    struct site *outermost;
    uint32_t first, count; /* The frames that the unwinder found. */
    stack_id continuation; /* Those that the stitcher added. */
};

struct trace_batch {
    VECTOR(struct batched_trace) traces;
    VECTOR(struct trace_frame) frames;
    /* A continuation can be far longer than a dump, and is mostly like the one before it. So they
     * share their outer frames, in a tree whose frames are indices into `stitched_frames`. */
    struct stack_tree continuations;
    VECTOR(struct trace_frame) stitched_frames;
    VECTOR(stack_id) last_continuation; /* From its root. */
    path_length path;                   /* When it was complete. */
};

/* Empties it. A new one gets room for so many traces and frames, since growing to that step by step
 * would touch twice the memory. */
void trace_batch_reset(struct trace_batch *batch, size_t traces, size_t frames);
void trace_batch_free(struct trace_batch *batch);

void trace_batch_add(struct trace_batch *batch, const struct sample_facts *facts,
                     const struct trace *trace);
/* Gives one of the batch's traces the outcome of `whole`, and the frames that it has more. */
void trace_batch_continue(struct trace_batch *batch, struct batched_trace *trace,
                          const struct trace *whole);

/* A trace without what the stitcher added. */
static inline struct trace_view trace_batch_unwound(const struct trace_batch *batch,
                                                    const struct batched_trace *trace)
{
    return (struct trace_view){.frames = batch->frames.items + trace->first,
                               .count = trace->count,
                               .outcome = trace->outcome};
}

/* A trace with all its frames, which may lie in `scratch`. */
struct trace_view trace_batch_whole(const struct trace_batch *batch,
                                    const struct batched_trace *trace, struct trace *scratch);

static inline size_t trace_batch_bytes(const struct trace_batch *batch)
{
    return batch->traces.count * sizeof *batch->traces.items +
           (batch->frames.count + batch->stitched_frames.count) * sizeof *batch->frames.items;
}
