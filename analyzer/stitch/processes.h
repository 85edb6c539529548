/* The stitcher's evidence for each process, within a fixed amount of memory. When that is used up,
 * the processes that were sampled longest ago are forgotten. Zeroed is empty. */
#pragma once

#include "analyzer/stitch/continuation.h"

struct process_table {
    struct map by_lineage;
    struct listed_process *recent;
    uint64_t now, next_trim;
};

void process_table_free(struct process_table *table);

/* Forgets processes, if they take too much. */
void process_table_trim(struct process_table *table);

/* Adds the process if it is new. The result holds until the table is trimmed. */
struct process_evidence *process_table_get(struct process_table *table,
                                           const struct lineage *lineage);
/* The same, with the index's parent set. */
struct process_evidence *process_table_get_with_parent(struct process_table *table,
                                                       const struct lineage *lineage);
