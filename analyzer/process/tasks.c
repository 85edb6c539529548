#include "analyzer/process/tasks.h"

static uint64_t thread_key(uint32_t pid, uint32_t tid)
{
    return (uint64_t)pid << 32 | tid;
}

static void leave_process(struct tasks *tasks, struct process *process)
{
    if (--process->threads)
        return;
    const union map_value *listed = map_find(&tasks->processes, process->pid);
    if (listed && listed->pointer == process)
        map_remove(&tasks->processes, process->pid);
    address_space_release(process->space);
    address_space_release(process->before_exec);
    free(process);
}

static void forget_thread(struct tasks *tasks, uint64_t key)
{
    const union map_value *listed = map_find(&tasks->threads, key);
    if (!listed)
        return;
    struct thread *thread = listed->pointer;
    map_remove(&tasks->threads, key);
    leave_process(tasks, thread->process);
    free(thread);
    tasks->recent = NULL;
}

/* Samples from late in an exit have no thread id, and are kept under PERF_UNKNOWN. That entry is
 * forgotten with the process's main thread. */
static void forget_ended_thread(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
    forget_thread(tasks, thread_key(pid, tid));
    if (pid == tid)
        forget_thread(tasks, thread_key(pid, PERF_UNKNOWN));
}

void tasks_free(struct tasks *tasks)
{
    while (tasks->threads.count)
        forget_thread(tasks, tasks->threads.entries[tasks->threads.count - 1].key);
    map_free(&tasks->threads);
    map_free(&tasks->processes);
}

static struct thread *thread_create(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
    union map_value *listed = map_insert(&tasks->processes, pid);
    if (!listed->pointer)
        listed->pointer = NEW(struct process);
    struct process *process = listed->pointer;
    process->pid = pid;
    process->threads++;

    struct thread *thread = NEW(struct thread);
    *thread = (struct thread){
        .pid = pid,
        .tid = tid,
        .process = process,
        .profile_thread = NO_ID,
        .lineage.id = ++tasks->lineages,
    };
    process->lineage = process->lineage ?: thread->lineage.id;
    thread->lineage.process = process->lineage;
    return thread;
}

struct thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
    if (tasks->recent && tasks->recent->tid == tid && tasks->recent->pid == pid)
        return tasks->recent;
    union map_value *listed = map_insert(&tasks->threads, thread_key(pid, tid));
    if (!listed->pointer)
        listed->pointer = thread_create(tasks, pid, tid);
    return tasks->recent = listed->pointer;
}

void tasks_fork(struct tasks *tasks, const struct perf_task *fork, uint64_t time)
{
    if (fork->pid == fork->parent_pid && fork->tid == fork->parent_tid)
        return;
    /* Old versions of perf name the parent of a thread's process as the thread's own. */
    bool copies = fork->pid == fork->tid && fork->pid != fork->parent_pid && !fork->synthesized;
    if (!fork->synthesized)
        forget_ended_thread(tasks, fork->pid, fork->tid);
    if (copies)
        map_remove(&tasks->processes, fork->pid);

    const struct thread *parent = tasks_thread(tasks, fork->parent_pid, fork->parent_tid);
    struct thread *child = tasks_thread(tasks, fork->pid, fork->tid);
    child->name = child->name ?: parent->name;
    if (!copies)
        return;
    child->process->space = address_space_keep(parent->process->space);
    child->process->program = parent->process->program;
    child->process->generated = parent->process->generated;
    /* A daemon forks twice, and the process in between is rarely sampled. So a parent without
     * samples passes on its own parent as the origin of the stack. */
    bool passes_on = parent->profile_thread == NO_ID && parent->lineage.parent;
    child->lineage.parent = passes_on ? parent->lineage.parent : parent->lineage.process;
    child->lineage.forked_at = passes_on ? parent->lineage.forked_at : time;
}

void tasks_exit(struct tasks *tasks, const struct perf_task *exit)
{
    uint64_t number = ++tasks->exits;
    uint64_t *slot = &tasks->exited[number % EXITS_KEPT];
    const union map_value *oldest = number > EXITS_KEPT ? map_find(&tasks->threads, *slot) : NULL;
    if (oldest && ((const struct thread *)oldest->pointer)->exit_number == number - EXITS_KEPT)
        forget_ended_thread(tasks, *slot >> 32, (uint32_t)*slot);
    *slot = thread_key(exit->pid, exit->tid);
    tasks_thread(tasks, exit->pid, exit->tid)->exit_number = number;
}

void tasks_rename(struct tasks *tasks, const struct perf_comm *comm, string_id name)
{
    struct thread *thread = tasks_thread(tasks, comm->pid, comm->tid);
    thread->name = name;
    thread->profile_thread = NO_ID;
    if (!comm->exec)
        return;
    /* When another thread calls exec, the first one exits and hands over its id. */
    thread->exit_number = 0;
    thread->process->lineage = ++tasks->lineages;
    thread->lineage = (struct lineage){.id = tasks->lineages, .process = tasks->lineages};
    address_space_release(thread->process->before_exec);
    thread->process->before_exec = TAKE(thread->process->space);
    thread->process->exec_stage = EXEC_LOADING;
    thread->process->program = NULL;
    thread->process->generated = NULL;
}

void process_finish_exec(struct process *process)
{
    address_space_release(TAKE(process->before_exec));
    process->exec_stage = EXEC_DONE;
}
