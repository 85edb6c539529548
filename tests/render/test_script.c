#include "render/script.h"
#include "tests/support/profile_builder.h"
#include "tests/support/unit.h"

static void assert_script(struct profile *profile, struct naming naming, bool explain,
                          const char *expected)
{
    CLEANUP(view_free) struct view view;
    assert_ok(view_init(&view, profile, &(struct view_options){.naming = naming}));
    CLEANUP(writer_free) struct writer output = {0};
    write_script(&output, &view, explain);
    assert_string_equal(writer_text(&output), expected);
}

TEST(the_layout_is_that_of_perf)
{
    CLEANUP(profile_free) struct profile profile = {.keep_samples = true};
    ADD_SAMPLE(&profile, "[truncated];main|3;add|i3;[libc.so.6+0x500]|l;[unknown]",
               .comm = "my app", .pid = 7, .tid = 102, .cpu = 1, .time = 49122686999,
               .weight = 997003);
    assert_script(&profile, (struct naming){0}, false,
                  "my app   102 [001]    49.122686:     997003 cycles: \n"
                  "\t          400b00 [unknown] ([unknown])\n"
                  "\t          400900 [libc.so.6+0x500] (/lib/libc.so.6)\n"
                  "\t             803 add+0x3 (inlined)\n"
                  "\t             503 main+0x3 (/bin/app)\n"
                  "\t               0 [truncated] ([unknown])\n\n");
}

TEST(marks_and_explanations_leave_the_first_line_alone)
{
    CLEANUP(profile_free) struct profile profile = {.keep_samples = true};
    ADD_SAMPLE(&profile, "[skipped];f", .comm = "app", .pid = 7, .tid = 8, .cpu = NOT_RECORDED,
               .flags = STACK_SKID);
    profile.locations.items[1].method = METHOD_STITCHED;
    assert_script(&profile, (struct naming){.pid = true, .label_inputs = true}, true,
                  "app     7/8         0.000000:          1 cycles: \n"
                  "# skid: the sampled address is from before the stack was taken\n"
                  "\t             500 f+0x0 (/bin/app) [stitched]\n"
                  "\t               0 [skipped] ([unknown]) [no-unwind-info]\n"
                  "\t               0 perf.data ([unknown])\n\n");
}

TEST(a_chain_shows_return_addresses_as_recorded)
{
    CLEANUP(profile_free) struct profile profile = {.keep_samples = true};
    ADD_SAMPLE(&profile, "f|k4", .comm = "app", .cpu = NOT_RECORDED);
    profile.locations.items[0].method = METHOD_CHAIN;
    assert_script(&profile, (struct naming){0}, false,
                  "app     0     0.000000:          1 cycles: \n"
                  "\t          400405 f+0x5 ([kernel.kallsyms])\n\n");
}

TEST(no_thread_name_makes_a_comment_or_a_frame)
{
    CLEANUP(profile_free) struct profile profile = {.keep_samples = true};
    const char *names[] = {"#1", " a", "\tb\n", ""};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        ADD_SAMPLE(&profile, "", .comm = names[i], .cpu = NOT_RECORDED);
    assert_script(&profile, (struct naming){0}, false,
                  "\\x231     0     0.000000:          1 cycles: \n\n"
                  "_a     0     0.000000:          1 cycles: \n\n"
                  "\\x09b\\x0a     0     0.000000:          1 cycles: \n\n"
                  "[unknown]     0     0.000000:          1 cycles: \n\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_layout_is_that_of_perf),
        cmocka_unit_test(marks_and_explanations_leave_the_first_line_alone),
        cmocka_unit_test(a_chain_shows_return_addresses_as_recorded),
        cmocka_unit_test(no_thread_name_makes_a_comment_or_a_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
