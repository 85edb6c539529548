/* Continues a stack past the end of its dump, one caller at a time (see next_caller.h). */
#pragma once

#include "analyzer/stitch/bridger.h"

/* All that the stitcher knows about one process. Nothing in it depends on another process, but for
 * what the index reads from the parent's. */
struct process_evidence {
    struct caller_index index;
    struct bridger bridger;
};

typedef VECTOR(struct continuation_step) continuation_steps;

/* A continuation and the steps that it took. Most cut stacks soon come to a frame that the one
 * before came to, and take the rest from it. Zeroed is empty. */
struct continuation_memo {
    continuation_steps steps, next_steps;
    struct trace whole;
    struct known_frame end;
    uint32_t process, dump_room;
    size_t request_end;
    bool needs_search;
    struct range times; /* Sample times for which all the steps give the same callers. */
};

void continuation_memo_free(struct continuation_memo *memo);

/* Whether a trace ran out of dump at a frame that other samples can be asked about. */
static inline bool can_continue(const struct trace_view *trace)
{
    if (!trace->count || !trace_ran_out(&trace->outcome))
        return false;
    const struct trace_frame *last = &trace->frames[trace->count - 1];
    return last->site && last->sp && trace->outcome.caller_sp > last->sp;
}

/* Sets `whole` to the trace with as many callers as are known. Of the query, set `evidence` and
 * either `code` or `log`. A memo goes with a log: empty its `steps` whenever the log is emptied. */
void continue_trace(struct process_evidence *process, struct bridge_query query,
                    struct continuation_memo *memo, const struct sample_facts *facts,
                    const struct trace_view *trace, struct trace *whole);
