/* Recognizes a program that moves its own code to huge pages, as `llvm-bolt --hugify`,
 * libhugetlbfs, iodlr and `node --use-largepages` do.
 *
 * Such a program maps fresh memory over its code and copies the code back. The recording then shows
 * anonymous memory where a file was, but the file still describes what runs there. */
#pragma once

#include "analyzer/process/tasks.h"
#include "formats/perf/record.h"

/* Whether a new mapping only replaces the pages under a file's code, and is best ignored. */
bool is_moved_code(const struct process *process, const struct perf_mmap *mmap);
