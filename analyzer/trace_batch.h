/* Samples and their traces, kept to be handed to a sink later. Zeroed is empty. */
#pragma once

#include "analyzer/sample.h"
#include "analyzer/unwind/trace.h"
#include "base/critical_path.h"

struct trace_batch {
    VECTOR(struct batched_trace {
        struct sample_facts facts;
        size_t frame_count;
        struct trace_outcome outcome;
    }) traces;
    VECTOR(struct trace_frame) frames;
    path_length path; /* When it was complete. */
};

static inline void trace_batch_add(struct trace_batch *batch, const struct sample_facts *facts,
                                   const struct trace_view *trace)
{
    VECTOR_PUSH(&batch->traces, (struct batched_trace){.facts = *facts,
                                                       .frame_count = trace->count,
                                                       .outcome = trace->outcome});
    VECTOR_APPEND(&batch->frames, trace->frames, trace->count);
}

static inline size_t trace_batch_bytes(const struct trace_batch *batch)
{
    return batch->traces.count * sizeof *batch->traces.items +
           batch->frames.count * sizeof *batch->frames.items;
}

/* Hands every trace to the sink, and leaves the batch empty. */
static inline void trace_batch_drain(struct trace_batch *batch, const struct trace_sink *sink)
{
    const struct trace_frame *frames = batch->frames.items;
    VECTOR_EACH (trace, &batch->traces) {
        struct trace_view view = {
            .frames = frames, .count = trace->frame_count, .outcome = trace->outcome};
        sink->take(sink->context, &trace->facts, &view);
        frames += trace->frame_count;
    }
    batch->traces.count = batch->frames.count = 0;
}

static inline void trace_batch_free(struct trace_batch *batch)
{
    VECTOR_FREE(&batch->traces);
    VECTOR_FREE(&batch->frames);
}
