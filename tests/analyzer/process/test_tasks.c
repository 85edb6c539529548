#include "analyzer/process/tasks.h"
#include "tests/support/unit.h"

#define TASKS CLEANUP(tasks_free) struct tasks tasks = {0}

static void map_at(struct tasks *tasks, uint32_t pid, uint64_t address)
{
    struct process *process = tasks_thread(tasks, pid, pid)->process;
    process->space = address_space_map(process->space, &(struct mapping){{address, address + 1}});
}

static bool sees(struct tasks *tasks, uint32_t pid, uint32_t tid, uint64_t address)
{
    return address_space_find(tasks_thread(tasks, pid, tid)->process->space, address);
}

static void start(struct tasks *tasks, uint32_t parent, uint32_t pid, uint32_t tid)
{
    tasks_fork(tasks, &(struct perf_task){pid, parent, tid, parent}, 100 + tid);
}

static void finish(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
    tasks_exit(tasks, &(struct perf_task){.pid = pid, .tid = tid});
}

static void name(struct tasks *tasks, uint32_t pid, uint32_t tid, string_id id, bool exec)
{
    tasks_rename(tasks, &(struct perf_comm){pid, tid, .exec = exec}, id);
}

static void let_others_exit(struct tasks *tasks, unsigned count)
{
    for (uint32_t pid = 10000; pid < 10000 + count; pid++)
        finish(tasks, pid, pid);
}

TEST(a_thread_shares_the_mappings_and_a_child_copies_them)
{
    TASKS;
    map_at(&tasks, 1, 10);
    start(&tasks, 1, 1, 2);
    start(&tasks, 1, 3, 3);
    map_at(&tasks, 1, 20);
    map_at(&tasks, 3, 30);
    assert_true(sees(&tasks, 1, 2, 20) && sees(&tasks, 3, 3, 10));
    assert_false(sees(&tasks, 3, 3, 20) || sees(&tasks, 1, 2, 30));
}

TEST(a_name_is_inherited_and_then_a_threads_own)
{
    TASKS;
    name(&tasks, 1, 1, 7, false);
    start(&tasks, 1, 1, 2);
    assert_int_equal(tasks_thread(&tasks, 1, 2)->name, 7);
    tasks_thread(&tasks, 1, 2)->profile_thread = 0;
    map_at(&tasks, 1, 10);
    name(&tasks, 1, 2, 8, false);
    assert_int_equal(tasks_thread(&tasks, 1, 1)->name, 7);
    assert_int_equal(tasks_thread(&tasks, 1, 2)->profile_thread, NO_ID);
    assert_true(sees(&tasks, 1, 2, 10));
}

TEST(exec_starts_an_empty_space_and_a_new_stack)
{
    TASKS;
    map_at(&tasks, 1, 10);
    start(&tasks, 1, 2, 2);
    struct thread *child = tasks_thread(&tasks, 2, 2);
    struct lineage before = child->lineage;
    assert_int_equal(before.parent, tasks_thread(&tasks, 1, 1)->lineage.id);
    name(&tasks, 2, 2, 7, true);
    assert_true(sees(&tasks, 1, 1, 10) && !sees(&tasks, 2, 2, 10));
    assert_non_null(address_space_find(child->process->before_exec, 10));
    assert_true(child->lineage.id != before.id && !child->lineage.parent);
}

TEST(exec_in_another_thread_revives_the_first)
{
    TASKS;
    start(&tasks, 1, 1, 2);
    finish(&tasks, 1, 1);
    name(&tasks, 1, 1, 7, true);
    let_others_exit(&tasks, EXITS_KEPT);
    assert_int_equal(tasks_thread(&tasks, 1, 1)->name, 7);
}

TEST(a_stack_passes_through_a_process_that_was_never_sampled)
{
    TASKS;
    start(&tasks, 1, 2, 2);
    start(&tasks, 2, 3, 3);
    struct lineage lineage = tasks_thread(&tasks, 3, 3)->lineage;
    assert_int_equal(lineage.parent, tasks_thread(&tasks, 1, 1)->lineage.id);
    assert_int_equal(lineage.forked_at, 102);
}

TEST(a_synthesized_fork_neither_copies_nor_forgets)
{
    TASKS;
    map_at(&tasks, 1, 10);
    map_at(&tasks, 2, 20);
    name(&tasks, 2, 2, 7, false);
    tasks_fork(&tasks, &(struct perf_task){2, 1, 2, 1, .synthesized = true}, 0);
    /* As old versions of perf announce a thread. */
    start(&tasks, 1, 2, 3);
    assert_true(sees(&tasks, 2, 2, 20) && sees(&tasks, 2, 3, 20) && !sees(&tasks, 2, 3, 10));
    assert_int_equal(tasks_thread(&tasks, 2, 2)->name, 7);
}

TEST(a_reused_id_keeps_nothing_of_its_last_owner)
{
    TASKS;
    map_at(&tasks, 2, 20);
    name(&tasks, 2, 2, 7, false);
    finish(&tasks, 2, 2);
    assert_true(sees(&tasks, 2, PERF_UNKNOWN, 20));
    name(&tasks, 1, 1, 8, false);
    start(&tasks, 1, 2, 2);
    assert_false(sees(&tasks, 2, 2, 20) || sees(&tasks, 2, PERF_UNKNOWN, 20));
    let_others_exit(&tasks, EXITS_KEPT);
    assert_int_equal(tasks_thread(&tasks, 2, 2)->name, 8);
}

TEST(samples_can_follow_an_exit_for_a_while)
{
    TASKS;
    map_at(&tasks, 1, 10);
    finish(&tasks, 1, 1);
    let_others_exit(&tasks, EXITS_KEPT - 1);
    assert_true(sees(&tasks, 1, 1, 10));
}

TEST(memory_does_not_grow_with_the_processes_that_have_ended)
{
    TASKS;
    for (uint32_t pid = 2; pid < 10 * EXITS_KEPT; pid++) {
        start(&tasks, 1, pid, pid);
        finish(&tasks, pid, pid);
        tasks_thread(&tasks, pid, PERF_UNKNOWN);
    }
    assert_int_equal(tasks.processes.count, EXITS_KEPT + 1);
}

TEST(records_in_any_order_leave_each_thread_in_a_process_of_its_pid)
{
    TASKS;
    uint64_t seed = 1;
    for (unsigned i = 0; i < 30000; i++) {
        uint32_t pid = random_below(&seed, 4) - 1, tid = random_below(&seed, 4) - 1;
        uint32_t parent = random_below(&seed, 4) - 1, other = random_below(&seed, 4) - 1;
        if (i % 3 == 0)
            tasks_fork(&tasks, &(struct perf_task){pid, parent, tid, other, i % 5 == 0}, i);
        else if (i % 3 == 1)
            finish(&tasks, pid, tid);
        else
            name(&tasks, pid, tid, i, i % 2);
        map_at(&tasks, parent, i % 7);
        assert_int_equal(tasks_thread(&tasks, pid, tid)->process->pid, pid);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_shares_the_mappings_and_a_child_copies_them),
        cmocka_unit_test(a_name_is_inherited_and_then_a_threads_own),
        cmocka_unit_test(exec_starts_an_empty_space_and_a_new_stack),
        cmocka_unit_test(exec_in_another_thread_revives_the_first),
        cmocka_unit_test(a_stack_passes_through_a_process_that_was_never_sampled),
        cmocka_unit_test(a_synthesized_fork_neither_copies_nor_forgets),
        cmocka_unit_test(a_reused_id_keeps_nothing_of_its_last_owner),
        cmocka_unit_test(samples_can_follow_an_exit_for_a_while),
        cmocka_unit_test(memory_does_not_grow_with_the_processes_that_have_ended),
        cmocka_unit_test(records_in_any_order_leave_each_thread_in_a_process_of_its_pid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
