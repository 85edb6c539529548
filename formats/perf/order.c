#include "formats/perf/order.h"

static bool precedes(const struct perf_run *a, const struct perf_run *b)
{
    return a->head.time != b->head.time ? a->head.time < b->head.time : a->sequence < b->sequence;
}

static void swap(struct perf_run *a, struct perf_run *b)
{
    struct perf_run kept = *a;
    *a = *b;
    *b = kept;
}

void perf_order_add(struct perf_order *order, struct perf_run run)
{
    run.sequence = order->added++;
    VECTOR_PUSH(&order->heap, run);
    struct perf_run *heap = order->heap.items;
    for (size_t at = order->heap.count - 1; at && precedes(&heap[at], &heap[(at - 1) / 2]);
         at = (at - 1) / 2)
        swap(&heap[at], &heap[(at - 1) / 2]);
}

void perf_order_update(struct perf_order *order)
{
    struct perf_run *heap = order->heap.items;
    for (size_t at = 0, child; (child = 2 * at + 1) < order->heap.count; at = child) {
        child += child + 1 < order->heap.count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &heap[at]))
            break;
        swap(&heap[at], &heap[child]);
    }
}

void perf_order_remove(struct perf_order *order)
{
    order->heap.items[0] = VECTOR_LAST(&order->heap);
    order->heap.count--;
    perf_order_update(order);
}

void perf_order_free(struct perf_order *order)
{
    VECTOR_FREE(&order->heap);
}
