#include "render/folded.h"
#include "tests/support/profile_builder.h"
#include "tests/support/unit.h"

#define SECOND 1000000000ULL

typedef void profile_maker(struct profile *profile);

static void check_filter(profile_maker *make, const char *expected, struct view_options options)
{
    CLEANUP(profile_free) struct profile profile = {.keep_samples = true};
    make(&profile);
    CLEANUP(view_free) struct view view;
    assert_ok(view_init(&view, &profile, &options));
    CLEANUP(writer_free) struct writer output = {0};
    write_folded(&output, &view);
    assert_string_equal(writer_text(&output), expected);

    /* The single samples must still add up to their entries. */
    AUTO_FREE uint64_t *sums = NEW_ARRAY(uint64_t, profile.entries.count);
    VECTOR_EACH (sample, &profile.samples)
        sums[sample->entry] += sample->weight;
    for (size_t id = 0; id < profile.entries.count; id++)
        assert_int_equal(sums[id], profile.entries.items[id].weight);
    assert_int_equal(view.total.kept.samples, profile.samples.count);
}

#define assert_filtered(make, expected, ...) \
    check_filter(make, expected, (struct view_options){__VA_ARGS__})

static void make_threads(struct profile *profile)
{
    ADD_SAMPLE(profile, "f", .comm = "a", .pid = 1, .tid = 1, .time = 100 * SECOND, .weight = 1);
    ADD_SAMPLE(profile, "f", .comm = "a b", .pid = 1, .tid = 2, .cpu = 1, .time = 101 * SECOND,
               .weight = 2);
    ADD_SAMPLE(profile, "f", .comm = "c,d", .pid = 5, .tid = 5, .cpu = 2, .time = 103 * SECOND,
               .weight = 4);
    ADD_SAMPLE(profile, "f", .comm = "a", .pid = 1, .tid = 1, .cpu = 3, .time = 110 * SECOND,
               .weight = 8);
}

TEST(samples_are_chosen_by_ids)
{
    assert_filtered(make_threads, "a;f 9\na_b;f 2\n", .selection.pids = "1");
    assert_filtered(make_threads, "a_b;f 2\nc,d;f 4\n", .selection.tids = "9, 2-5");
    assert_filtered(make_threads, "a;f 8\na_b;f 2\n", .selection.cpus = "1,3");
    assert_filtered(make_threads, "", .selection = {.pids = "5", .cpus = "0"});
}

TEST(samples_are_chosen_by_whole_thread_names)
{
    assert_filtered(make_threads, "a;f 9\n", .selection.comms = "a");
    assert_filtered(make_threads, "a_b;f 2\n", .selection.comms = "c,a b");
    assert_filtered(make_threads, "a_b;f 2\nc,d;f 4\n", .selection.comms = "c,d,a_b");
}

static void make_thread_with_semicolon(struct profile *profile)
{
    ADD_SAMPLE(profile, "f", .comm = "e;f", .weight = 1);
}

TEST(a_thread_may_be_named_as_folded_stacks_show_it)
{
    assert_filtered(make_thread_with_semicolon, "e:f;f 1\n", .selection.comms = "e:f");
    assert_filtered(make_thread_with_semicolon, "e:f;f 1\n", .selection.comms = "e;f");
}

TEST(a_span_of_time_holds_its_start_but_not_its_end)
{
    assert_filtered(make_threads, "a_b;f 2\n", .selection.time = "1,3");
    assert_filtered(make_threads, "a;f 1\n", .selection.time = ",.5");
    assert_filtered(make_threads, "a;f 8\n", .selection.time = "3.000000001,");
    assert_filtered(make_threads, "a;f 1\na_b;f 2\n", .selection.time = ",25%");
    assert_filtered(make_threads, "a;f 8\nc,d;f 4\n", .selection.time = "25%,100%");
    assert_filtered(make_threads, "a;f 9\na_b;f 2\nc,d;f 4\n", .selection.time = ",");
}

static void make_two_inputs(struct profile *profile)
{
    ADD_SAMPLE(profile, "a", .time = 5 * SECOND);
    ADD_SAMPLE(profile, "b", .time = 7 * SECOND);
    ADD_SAMPLE(profile, "c", .time = 90 * SECOND, .input = 1);
    ADD_SAMPLE(profile, "d", .time = 92 * SECOND, .input = 1);
}

TEST(each_input_has_its_own_clock)
{
    assert_filtered(make_two_inputs, "b 1\nd 1\n", .selection.time = "1,");
}

static void assert_fails(struct error *error, enum error_kind kind, const char *words)
{
    assert_non_null(error);
    assert_int_equal(error->kind, kind);
    assert_non_null(strstr(error->message, words));
    error_destroy(error);
}

#define assert_misused(words, ...) \
    assert_fails(view_options_check(&(struct view_options){__VA_ARGS__}), ERROR_USAGE, words)

TEST(mistakes_in_options_are_usage_errors)
{
    const char *lists[] = {"", "x", "1,", "1-", "5-2", "-1", "1;2", "99999999999"};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        assert_misused("--only-tid", .selection.tids = lists[i]);
    const char *times[] = {"", "1", "a,b", "1,2,3", "-1,", ".,", "%,", ",101%", "2,1", "9%,8%"};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        assert_misused("--time", .selection.time = times[i]);
    assert_misused("--only-comm", .selection.comms = "");
    assert_misused("--hide: 'operator('", .filter.hide = "operator(");
    assert_misused("leaves no frames", .filter = {.only_user = true, .only_kernel = true});
}

TEST(choosing_by_what_was_not_recorded_is_an_error)
{
    CLEANUP(profile_free) struct profile profile = {.keep_samples = true};
    ADD_SAMPLE(&profile, "f", .pid = NOT_RECORDED, .tid = NOT_RECORDED, .cpu = NOT_RECORDED);
    const struct {
        struct selection selection;
        const char *words;
    } cases[] = {
        {{.pids = "1"}, "--only-pid"},   {{.tids = "1"}, "--only-tid"},
        {{.time = "1,"}, "--time"},      {{.cpus = "1"}, "--sample-cpu"},
        {{.comms = "a"}, "--only-comm"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(selection_apply(&cases[i].selection, &profile), ERROR_UNSUPPORTED,
                     cases[i].words);
}

static void make_stacks(struct profile *profile)
{
    ADD_SAMPLE(profile, "main;parse;malloc|l", .comm = "app", .weight = 1);
    ADD_SAMPLE(profile, "main;malloc|l", .comm = "app", .weight = 2);
    ADD_SAMPLE(profile, "[truncated];read|l;vfs_read|k", .comm = "app", .weight = 4);
    ADD_SAMPLE(profile, "kthread|k", .comm = "kworker", .weight = 8);
}

TEST(expressions_keep_drop_and_hide)
{
    assert_filtered(make_stacks, "app;main;parse;malloc 1\n", .filter.focus = "ars");
    assert_filtered(make_stacks, "kworker;kthread 8\n", .filter.ignore = "^(main|read)$");
    assert_filtered(make_stacks, "app;main;malloc 2\n",
                    .filter = {.focus = "malloc", .ignore = "parse"});
    assert_filtered(make_stacks, "app;main;malloc 3\n",
                    .filter = {.focus = "main", .hide = "parse"});
    assert_filtered(make_stacks, "app 7\nkworker 8\n", .filter.hide = ".");
}

TEST(focus_sees_hidden_frames_but_no_root_frames_or_tags)
{
    assert_filtered(make_stacks, "app;main;malloc 1\n",
                    .filter = {.focus = "parse", .hide = "parse"});
    assert_filtered(make_stacks, "", .filter.focus = "kworker");
    assert_filtered(make_stacks, "kworker;kthread_[k] 8\n", .filter.focus = "^kthread$",
                    .naming.tag_kernel = true);
}

TEST(one_side_is_kept_and_samples_without_it_are_dropped)
{
    assert_filtered(make_stacks,
                    "app;[truncated];read 4\napp;main;malloc 2\napp;main;parse;malloc 1\n",
                    .filter.only_user = true);
    assert_filtered(make_stacks, "app;vfs_read 4\nkworker;kthread 8\n", .filter.only_kernel = true);
}

static void make_recursion(struct profile *profile)
{
    ADD_SAMPLE(profile, "a|1;a|2;a|i3;b;a|4", .weight = 1);
    ADD_SAMPLE(profile, "a|1;a|3;b;b;a|4", .weight = 2);
    ADD_SAMPLE(profile, "write|l;write|k", .weight = 4);
}

TEST(only_direct_calls_to_itself_are_collapsed)
{
    assert_filtered(make_recursion, "a;b;a 3\nwrite;write 4\n", .filter.collapse_recursion = true,
                    .naming.tag_inline = true);
    assert_filtered(make_recursion, "a:test.c:4 3\nwrite;write 4\n",
                    .filter = {.collapse_recursion = true, .hide = "b"}, .naming.lines = true);
}

TEST(the_view_says_how_much_is_kept)
{
    CLEANUP(profile_free) struct profile profile = {0};
    make_stacks(&profile);
    CLEANUP(view_free) struct view view;
    assert_ok(view_init(&view, &profile, &(struct view_options){.filter.focus = "parse"}));
    assert_true(view_total_is_partial(&view.total));
    assert_int_equal(view.total.unfiltered.weight, 15);
    AUTO_FREE char *kept = view_describe_kept(&view, &view.total);
    assert_string_equal(kept, "1 of 4 samples (25.00%)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_are_chosen_by_ids),
        cmocka_unit_test(samples_are_chosen_by_whole_thread_names),
        cmocka_unit_test(a_thread_may_be_named_as_folded_stacks_show_it),
        cmocka_unit_test(a_span_of_time_holds_its_start_but_not_its_end),
        cmocka_unit_test(each_input_has_its_own_clock),
        cmocka_unit_test(mistakes_in_options_are_usage_errors),
        cmocka_unit_test(choosing_by_what_was_not_recorded_is_an_error),
        cmocka_unit_test(expressions_keep_drop_and_hide),
        cmocka_unit_test(focus_sees_hidden_frames_but_no_root_frames_or_tags),
        cmocka_unit_test(one_side_is_kept_and_samples_without_it_are_dropped),
        cmocka_unit_test(only_direct_calls_to_itself_are_collapsed),
        cmocka_unit_test(the_view_says_how_much_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
