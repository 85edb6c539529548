/* Puts records in time order without an entry for each.
 *
 * perf empties each CPU's buffer in turn, so a recording is a series of runs that are in order
 * already, and a marker ends each round of the CPUs:
 *
 *     round 1                round 2                round 3
 *     [1 4 6] [2 3 7]   |    [8 9] [5 10 11]   |    [12 14] [13]   |
 *                       up to 0                up to 7              up to 11
 *
 * A round can hold records that are older than some of the round before (5), but none older than
 * any of the round before that. So each marker sets free what is no later than the newest time at
 * the marker before it. This container merges the runs, up to such a watermark. Zeroed is empty. */
#pragma once

#include "base/vector.h"
#include "formats/perf/record.h"

struct perf_run {
    struct perf_record head; /* The next record. Those after it adjoin, and are no older. */
    const uint8_t *end;
    struct perf_block *block;
    uint64_t sequence;
};

struct perf_order {
    VECTOR(struct perf_run) heap;
    uint64_t added;
};

/* Among equal times, a run that was added earlier comes first. */
void perf_order_add(struct perf_order *order, struct perf_run run);

/* The run with the oldest head, or NULL if there is none up to the watermark. Give it its next head
 * and call perf_order_update(), or call perf_order_remove(). */
static inline struct perf_run *perf_order_first(struct perf_order *order, uint64_t watermark)
{
    return order->heap.count && order->heap.items->head.time <= watermark ? order->heap.items
                                                                          : NULL;
}

void perf_order_update(struct perf_order *order);
void perf_order_remove(struct perf_order *order);
void perf_order_free(struct perf_order *order);
