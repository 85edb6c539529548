#include <sched.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/tasks.h"
#include "tests/support/unit.h"

enum {
    TASKS = 500,
    SHARERS = 10
};

struct work {
    atomic_int runs[TASKS], saw_unmade;
    struct once onces[TASKS / SHARERS];
    int made[TASKS / SHARERS];
};

static void task(void *context, size_t index)
{
    struct work *work = context;
    size_t shared = index / SHARERS;
    work->runs[index]++;
    if (once_begin(&work->onces[shared])) {
        sched_yield();
        work->made[shared]++;
        once_end(&work->onces[shared]);
    }
    work->saw_unmade += work->made[shared] != 1;
}

TEST(each_task_runs_once_and_finds_what_it_shares_made_once)
{
    const size_t cases[][2] = {{0, TASKS}, {1, TASKS}, {8, TASKS}, {8, 3}, {8, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct work work = {0};
        parallel_for(cases[i][0], cases[i][1], task, &work);
        for (size_t index = 0; index < TASKS; index++)
            assert_int_equal(work.runs[index], index < cases[i][1]);
        assert_int_equal(work.saw_unmade, 0);
    }
}

static void count_range(void *context, size_t first, size_t end)
{
    struct work *work = context;
    for (size_t index = first; index < end; index++)
        work->runs[index]++;
}

TEST(ranges_cover_each_number_once)
{
    const size_t cases[][2] = {{0, 7}, {1, 7}, {7, 7}, {8, 7}, {TASKS - 1, 1}, {TASKS - 1, 64}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct work work = {0};
        parallel_for_ranges(8, cases[i][0], cases[i][1], count_range, &work);
        for (size_t index = 0; index < TASKS; index++)
            assert_int_equal(work.runs[index], index < cases[i][0]);
    }
}

enum {
    THREADS = 8,
    OUTER = 20,
};

struct census {
    atomic_int runs, threads;
};

static void count_thread(void *context, size_t index)
{
    (void)index;
    static _Thread_local bool counted;
    struct census *census = context;
    census->threads += !counted;
    counted = true;
    census->runs++;
    sched_yield();
}

static void inner_loop(void *context, size_t index)
{
    (void)index;
    parallel_for(THREADS, TASKS, count_thread, context);
}

TEST(nested_loops_share_one_pool)
{
    struct census census = {0};
    parallel_for(THREADS, OUTER, inner_loop, &census);
    assert_int_equal(census.runs, OUTER * TASKS);
    assert_in_range(census.threads, 1, THREADS);
}

static void add_to_path(void *context, size_t index)
{
    critical_path_restart(critical_path_now() + ((const path_length *)context)[index]);
}

/* The lengths are far above any CPU time that the test takes. */
TEST(the_critical_path_is_that_of_the_longest_task)
{
    const path_length hour = UINT64_C(3600000000000);
    path_length lengths[] = {hour, 3 * hour, 2 * hour, hour};
    parallel_for(2, COUNT_OF(lengths), add_to_path, lengths);
    assert_int_equal(critical_path_now() / hour, 3);
    struct task_group group = {0};
    task_start(&group, 2, add_to_path, lengths, 2);
    add_to_path(lengths, 0);
    task_group_wait(&group);
    assert_int_equal(critical_path_now() / hour, 5);
}

struct stall {
    atomic_bool was_helped, own_task_ran, is_over;
    bool saw_help, saw_own_task;
};

static void set_flag(void *flag, size_t index)
{
    (void)index;
    *(atomic_bool *)flag = true;
}

static void wait_for_help(void *context, size_t index)
{
    (void)index;
    struct stall *stall = context;
    struct task_group inner = task_group_nested();
    task_start(&inner, 2, set_flag, &stall->was_helped, 0);
    for (int waited = 0; !stall->was_helped && waited < 10000; waited++)
        usleep(1000);
    stall->saw_help = stall->was_helped;
    stall->saw_own_task = stall->own_task_ran;
    task_group_wait(&inner);
    task_signal(&stall->is_over);
}

/* This runs first, while the pool has no idle thread that could help instead. */
TEST(a_thread_that_waits_for_a_signal_helps_with_inner_loops_only)
{
    struct stall stall = {0};
    struct task_group group = task_group_nested();
    task_start(&group, 2, wait_for_help, &stall, 0);
    task_start(&group, 2, set_flag, &stall.own_task_ran, 0);
    task_group_help_until(&group, &stall.is_over);
    task_group_wait(&group);
    assert_int_equal(task_pool_size(), 2);
    assert_true(stall.saw_help);
    assert_false(stall.saw_own_task);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_that_waits_for_a_signal_helps_with_inner_loops_only),
        cmocka_unit_test(each_task_runs_once_and_finds_what_it_shares_made_once),
        cmocka_unit_test(ranges_cover_each_number_once),
        cmocka_unit_test(nested_loops_share_one_pool),
        cmocka_unit_test(the_critical_path_is_that_of_the_longest_task),
    };
    critical_path_measure();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
