/* Continues the cut stacks of some batches, on several threads.
 *
 * All are first continued side by side, from evidence that is only read. The bridger's counts and
 * searches depend on the order of the samples. So it is then told in order what each sample asked,
 * and the few to which it would now give another answer are continued again. */
#pragma once

#include "analyzer/stitch/processes.h"
#include "analyzer/trace_batch.h"

struct cut_stacks {
    VECTOR(struct cut_batch) batches; /* Those past `batch_count` are kept for their memory. */
    size_t batch_count;
    struct code_facts code;

    pthread_mutex_t lock;
    VECTOR(struct stitch_scratch *) spare;
};

void cut_stacks_init(struct cut_stacks *stacks);
void cut_stacks_free(struct cut_stacks *stacks);

/* The table must not be trimmed until cut_stacks_continue(). */
void cut_stacks_queue(struct cut_stacks *stacks, struct process_table *processes,
                      struct trace_batch *batch);
void cut_stacks_continue(struct cut_stacks *stacks, unsigned threads);
