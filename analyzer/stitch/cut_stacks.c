#include "analyzer/stitch/cut_stacks.h"

struct cut_stack {
    struct batched_trace *trace;
    struct trace_view unwound; /* With its outcome from before stitching. */
    struct process_evidence *process;
    uint32_t request_count;
    bool is_open; /* It needs a search of the code. */
};

struct cut_batch {
    struct trace_batch *batch;
    VECTOR(struct cut_stack) stacks;
    struct bridger_log log;
};

/* What one thread works with. */
struct stitch_scratch {
    struct evidence evidence;
    struct continuation_memo memo;
    struct trace whole;
};

void cut_stacks_init(struct cut_stacks *stacks)
{
    *stacks = (struct cut_stacks){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void cut_stacks_free(struct cut_stacks *stacks)
{
    VECTOR_EACH (batch, &stacks->batches) {
        VECTOR_FREE(&batch->stacks);
        VECTOR_FREE(&batch->log.requests);
    }
    VECTOR_FREE(&stacks->batches);
    call_sites_free(&stacks->code.call_sites);
    map_free(&stacks->code.frame_sizes);
    VECTOR_EACH (scratch, &stacks->spare) {
        evidence_free(&(*scratch)->evidence);
        continuation_memo_free(&(*scratch)->memo);
        trace_free(&(*scratch)->whole);
        free(*scratch);
    }
    VECTOR_FREE(&stacks->spare);
}

void cut_stacks_queue(struct cut_stacks *stacks, struct process_table *processes,
                      struct trace_batch *batch)
{
    VECTOR_EXTEND_TO(&stacks->batches, stacks->batch_count);
    struct cut_batch *queued = &stacks->batches.items[stacks->batch_count++];
    queued->batch = batch;
    queued->stacks.count = 0;
    VECTOR_EACH (trace, &batch->traces) {
        struct trace_view view = trace_batch_unwound(batch, trace);
        if (can_continue(&view))
            VECTOR_PUSH(&queued->stacks,
                        (struct cut_stack){.trace = trace,
                                           .unwound = view,
                                           .process = process_table_get_with_parent(
                                               processes, &trace->facts.lineage)});
    }
}

static struct stitch_scratch *take_scratch(struct cut_stacks *stacks)
{
    SCOPED_LOCK(&stacks->lock);
    return stacks->spare.count ? stacks->spare.items[--stacks->spare.count]
                               : NEW(struct stitch_scratch);
}

static void give_back(struct cut_stacks *stacks, struct stitch_scratch *scratch)
{
    SCOPED_LOCK(&stacks->lock);
    VECTOR_PUSH(&stacks->spare, scratch);
}

static void continue_one(struct trace_batch *batch, const struct cut_stack *stack,
                         struct bridge_query query, struct stitch_scratch *scratch)
{
    query.evidence = &scratch->evidence;
    continue_trace(stack->process, query, query.log ? &scratch->memo : NULL, &stack->trace->facts,
                   &stack->unwound, &scratch->whole);
    trace_batch_continue(batch, stack->trace, &scratch->whole);
}

static void continue_batch(void *context, size_t number)
{
    struct cut_stacks *stacks = context;
    struct cut_batch *queued = &stacks->batches.items[number];
    struct stitch_scratch *scratch = take_scratch(stacks);
    /* A copy, since neighbouring batches share a line of the processor's cache. */
    struct bridger_log log = queued->log;
    log.requests.count = scratch->memo.steps.count = 0;
    VECTOR_EACH (stack, &queued->stacks) {
        size_t before = log.requests.count;
        log.needs_search = false;
        continue_one(queued->batch, stack, (struct bridge_query){.log = &log}, scratch);
        stack->request_count = log.requests.count - before;
        stack->is_open = log.needs_search;
    }
    queued->log = log;
    give_back(stacks, scratch);
}

static void settle_in_order(struct cut_stacks *stacks, const struct cut_batch *queued,
                            struct stitch_scratch *scratch)
{
    size_t first = 0;
    VECTOR_EACH (stack, &queued->stacks) {
        if (stack->is_open ||
            !bridger_confirm(&stack->process->bridger, &queued->log, first, stack->request_count))
            continue_one(queued->batch, stack, (struct bridge_query){.code = &stacks->code},
                         scratch);
        first += stack->request_count;
    }
}

void cut_stacks_continue(struct cut_stacks *stacks, unsigned threads)
{
    parallel_for(threads, stacks->batch_count, continue_batch, stacks);
    struct stitch_scratch *scratch = take_scratch(stacks);
    for (size_t i = 0; i < stacks->batch_count; i++)
        settle_in_order(stacks, &stacks->batches.items[i], scratch);
    give_back(stacks, scratch);
    stacks->batch_count = 0;
}
