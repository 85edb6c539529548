#include <sched.h>

#include "base/parallel.h"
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once_and_finds_what_it_shares_made_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
