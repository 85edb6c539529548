/* Gaps from context switches. */
#include "render/report/gaps.h"
#include "tests/support/profile_builder.h"
#include "tests/support/unit.h"

static void add_switch(struct profile *profile, uint64_t time, enum switch_kind kind)
{
    VECTOR_PUSH(&profile->switches, (struct profile_switch){.time = time, .kind = kind});
}

static void find_gaps(struct profile *profile, struct gap_list *list)
{
    struct view_options options = {
        .before_frame_filter = {.observe = gap_list_note_samples, .context = list}};
    CLEANUP(view_free) struct view view;
    assert_null(view_init(&view, profile, &options));
    gap_list_find(list, &view, &(struct selection){0}, 0);
}

static const char *leaf_at(const struct profile *profile, struct gap_edge edge)
{
    return profile_text(profile,
                        profile_leaf(profile, profile->entries.items[edge.entry].stack)->name);
}

TEST(switches_give_the_times_and_the_reason)
{
    CLEANUP(profile_free) struct profile profile = {.keep_samples = true};
    ADD_SAMPLE(&profile, "main;work", .comm = "app", .tid = 7, .time = 100);
    ADD_SAMPLE(&profile, "main;wait", .comm = "app", .tid = 7, .time = 201);
    ADD_SAMPLE(&profile, "main;reply", .comm = "renamed", .tid = 7, .time = 710);
    ADD_SAMPLE(&profile, "idle", .comm = "other", .tid = 8, .time = 1000);
    add_switch(&profile, 200, SWITCH_OUT);
    add_switch(&profile, 700, SWITCH_IN);
    add_switch(&profile, 720, SWITCH_PREEMPTED);
    add_switch(&profile, 750, SWITCH_IN);
    add_switch(&profile, 800, SWITCH_OUT);
    VECTOR_PUSH(&profile.losses, (struct profile_loss){.time = 750, .count = 3});
    CLEANUP(gap_list_free) struct gap_list list = {0};
    find_gaps(&profile, &list);

    assert_int_equal(list.gaps.count, 3);
    const struct thread_gap *wait = &list.gaps.items[0], *open = wait + 1, *preempted = wait + 2;
    assert_true(wait->time.start == 200 && wait->time.end == 700 && wait->kind == GAP_WAITING);
    assert_string_equal(leaf_at(&profile, wait->before), "wait");
    assert_string_equal(leaf_at(&profile, wait->after), "reply");
    assert_true(open->is_open && open->time.end == 1000 && open->after.entry == NO_ID);
    assert_true(preempted->kind == GAP_PREEMPTED && preempted->may_be_loss && !open->may_be_loss);
}

TEST(a_thread_that_has_exited_does_not_wait)
{
    CLEANUP(profile_free) struct profile profile = {.keep_samples = true};
    ADD_SAMPLE(&profile, "main", .comm = "app", .tid = 7, .time = 100);
    ADD_SAMPLE(&profile, "main", .comm = "app", .tid = 7, .time = 9000);
    add_switch(&profile, 200, SWITCH_EXIT);
    add_switch(&profile, 210, SWITCH_OUT);
    add_switch(&profile, 8000, SWITCH_IN); /* Another thread has got its id. */
    CLEANUP(gap_list_free) struct gap_list list = {0};
    find_gaps(&profile, &list);
    assert_int_equal(list.gaps.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(switches_give_the_times_and_the_reason),
        cmocka_unit_test(a_thread_that_has_exited_does_not_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
