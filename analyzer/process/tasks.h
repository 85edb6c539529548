/* The threads and processes of a recording, through fork, exec, renaming and exit.
 * Zeroed is empty. */
#pragma once

#include "analyzer/sample.h"
#include "base/string_pool.h"

struct process {
    uint32_t pid;
    uint32_t threads;
    uint32_t lineage; /* That of its first thread, or of the one that called exec. */
    struct address_space *space;
    struct address_space *before_exec; /* Until the exec is done. */
    enum exec_stage exec_stage;
    const struct unwind_info *program; /* The first file whose code it mapped, or NULL. */
    struct unwind_info *generated;     /* The generated code that it last mapped, or NULL. */
};

struct thread {
    uint32_t pid, tid;
    struct process *process;
    string_id name;          /* 0 until a record names it. */
    uint32_t profile_thread; /* NO_ID until it is sampled under this name. */
    struct lineage lineage;
    uint64_t exit_number; /* 0 while it lives. */
};

enum {
    /* Samples can follow a thread's exit, so it is forgotten only after this many later ones. */
    EXITS_KEPT = 1024
};

struct tasks {
    struct map threads, processes;
    struct thread *recent;
    uint32_t lineages;
    uint64_t exits;
    uint64_t exited[EXITS_KEPT];
};

void tasks_free(struct tasks *tasks);

/* Adds the thread if it is new. The pointer holds until the next fork or exit. */
struct thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid);

void tasks_fork(struct tasks *tasks, const struct perf_task *fork, uint64_t time);
void tasks_exit(struct tasks *tasks, const struct perf_task *exit);
void tasks_rename(struct tasks *tasks, const struct perf_comm *comm, string_id name);

/* The process was seen to run its own code. */
void process_finish_exec(struct process *process);
