/* What the sources of unwind rules read in a process's generated code: each function's unwinding
 * record and instructions. They are opened on first use, by any thread. */
#pragma once

#include <pthread.h>

#include "analyzer/unwind/rules/source.h"
#include "base/hash.h"

/* Set the first three members and the lock, and zero the rest. */
struct generated_tables {
    struct object *object;
    /* The process's architecture is that of its program, or where that is missing, the kernel's.
     * Either may be NULL. */
    struct object *program;
    const struct arch *kernel_arch;

    pthread_mutex_t lock;
    struct map functions; /* By their first object address. */
};

void generated_tables_free(struct generated_tables *tables);

/* NULL if it is not known or not supported. */
const struct arch *generated_tables_arch(const struct generated_tables *tables);

/* The query for an object address. It points into `function` and `fde`. False if no file lists a
 * function there. */
bool generated_tables_query(struct generated_tables *tables, uint64_t address, bool in_call,
                            struct generated_function *function, struct cfi_entry *fde,
                            struct rule_query *query);
