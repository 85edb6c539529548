#include "analyzer/stitch/processes.h"

enum {
    /* Enough for four compilers at once, or for some thousand small processes. */
    MAX_BYTES = 24 << 20,
    /* Adding up the sizes takes a pass over all processes, so it is done once in so many uses. */
    TRIM_INTERVAL = 4096,
    /* However large they are, so many processes that are running side by side are kept. */
    MIN_PROCESSES = 64,
};

struct listed_process {
    struct process_evidence evidence;
    uint32_t lineage;
    uint64_t used;
};

static void destroy(struct listed_process *process)
{
    caller_index_free(&process->evidence.index);
    bridger_free(&process->evidence.bridger);
    free(process);
}

void process_table_free(struct process_table *table)
{
    for (size_t i = 0; i < table->by_lineage.count; i++)
        destroy(table->by_lineage.entries[i].value.pointer);
    map_free(&table->by_lineage);
}

static int compare_latest_first(const void *a, const void *b)
{
    return COMPARE((*(struct listed_process *const *)b)->used,
                   (*(struct listed_process *const *)a)->used);
}

void process_table_trim(struct process_table *table)
{
    if (table->now < table->next_trim)
        return;
    AUTO_VECTOR VECTOR(struct listed_process *) all = {0};
    for (size_t i = 0; i < table->by_lineage.count; i++)
        VECTOR_PUSH(&all, table->by_lineage.entries[i].value.pointer);
    VECTOR_SORT(&all, compare_latest_first);
    size_t bytes = 0;
    for (size_t i = 0; i < all.count; i++) {
        struct listed_process *process = all.items[i];
        bytes += caller_index_bytes(&process->evidence.index) +
                 cache_bytes(&process->evidence.bridger.demands);
        bool is_running = i < MIN_PROCESSES && table->now - process->used < TRIM_INTERVAL;
        if (bytes <= MAX_BYTES || is_running)
            continue;
        map_remove(&table->by_lineage, process->lineage);
        destroy(process);
    }
    table->recent = NULL;
    table->next_trim = table->now + TRIM_INTERVAL;
}

struct process_evidence *process_table_get(struct process_table *table,
                                           const struct lineage *lineage)
{
    if (!table->recent || table->recent->lineage != lineage->process) {
        union map_value *listed = map_insert(&table->by_lineage, lineage->process);
        if (!listed->pointer) {
            struct listed_process *process = listed->pointer = NEW(struct listed_process);
            process->lineage = lineage->process;
            caller_index_init(&process->evidence.index);
            bridger_init(&process->evidence.bridger);
        }
        table->recent = listed->pointer;
    }
    table->recent->used = ++table->now;
    return &table->recent->evidence;
}

struct process_evidence *process_table_get_with_parent(struct process_table *table,
                                                       const struct lineage *lineage)
{
    struct process_evidence *evidence = process_table_get(table, lineage);
    const union map_value *listed =
        lineage->parent ? map_find(&table->by_lineage, lineage->parent) : NULL;
    struct listed_process *parent = listed ? listed->pointer : NULL;
    if (parent)
        parent->used = ++table->now;
    evidence->index.parent = parent ? &parent->evidence.index : NULL;
    evidence->index.forked_at = lineage->forked_at;
    return evidence;
}
