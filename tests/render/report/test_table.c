#include "base/text.h"
#include "render/report/table.h"
#include "tests/support/profile_builder.h"
#include "tests/support/unit.h"

struct request {
    struct table_options table;
    struct view_options view;
    unsigned columns;
    bool json;
};

/* Frees the profile. */
static char *make_report(struct profile *profile, struct request request)
{
    request.view.roots = table_root_placement(&request.table);
    CLEANUP(view_free) struct view view;
    assert_ok(view_init(&view, profile, &request.view));
    CLEANUP(cost_tables_free) struct cost_tables tables;
    assert_ok(cost_tables_build(&tables, &view, &request.table));
    CLEANUP(writer_free) struct writer output = {0};
    if (request.json)
        write_tables_json(&output, &tables);
    else
        write_tables_text(&output, &tables, request.columns);
    profile_free(profile);
    return mem_strdup(writer_text(&output));
}

static char *report_on_app(struct request request)
{
    struct profile profile = {0};
    ADD_SAMPLE(&profile, "main|1;walk|2;walk|2;walk|3;malloc|l", .comm = "app", .weight = 5000);
    ADD_SAMPLE(&profile, "main|1;walk|4", .comm = "app", .weight = 3000);
    ADD_SAMPLE(&profile, "[truncated];malloc|l", .comm = "pool 1", .tid = 2, .weight = 2000);
    return make_report(&profile, request);
}

#define assert_report(expected, ...)                                            \
    do {                                                                        \
        AUTO_FREE char *report_ = report_on_app((struct request){__VA_ARGS__}); \
        assert_string_equal(report_, expected);                                 \
    } while (0)

#define HEADING "cycles: 10,000 cycles in 3 samples\n\n"

TEST(recursion_is_counted_once)
{
    assert_report(HEADING "  Total     Self  Total cost   Self cost  Object     Function\n"
                          " 80.00%   30.00%       8,000       3,000  app        walk\n"
                          " 80.00%    0.00%       8,000           0  app        main\n"
                          " 70.00%   70.00%       7,000       7,000  libc.so.6  malloc\n"
                          " 20.00%    0.00%       2,000           0             [truncated]\n",
                  .columns = 0);
}

TEST(rows_are_sorted_and_limited)
{
    assert_report(HEADING "  Total     Self  Object     Function\n"
                          " 70.00%   70.00%  libc.so.6  malloc\n"
                          "                             and 3 more (see --limit)\n",
                  .table = {.order = ORDER_BY_SELF, .limit = 1}, .columns = 56);
}

TEST(rows_can_be_objects_threads_or_lines)
{
    assert_report(HEADING "  Total     Self  Object\n"
                          " 80.00%   30.00%  /bin/app\n"
                          " 70.00%   70.00%  /lib/libc.so.6\n"
                          " 20.00%    0.00%  [truncated]\n",
                  .table.subject = BY_OBJECT, .columns = 40);
    assert_report(HEADING "  Total     Self  Thread\n"
                          " 80.00%   80.00%  perf.data;app-0/0\n"
                          " 20.00%   20.00%  perf.data;pool_1-0/2\n",
                  .table.subject = BY_THREAD, .view.naming = {.tid = true, .label_inputs = true},
                  .columns = 40);
    assert_report(HEADING "  Total     Self  Line\n"
                          " 80.00%    0.00%  main:test.c:1\n"
                          " 70.00%   70.00%  malloc\n"
                          " 50.00%    0.00%  walk:test.c:2\n"
                          " 50.00%    0.00%  walk:test.c:3\n"
                          " 30.00%   30.00%  walk:test.c:4\n"
                          " 20.00%    0.00%  [truncated]\n",
                  .table.subject = BY_LINE, .columns = 40);
}

TEST(callers_and_callees_count_each_call_once_a_sample)
{
    assert_report(HEADING "  Total     Self  Function\n"
                          " 80.00%   30.00%  walk\n"
                          " 80.00%   30.00%    <- main\n"
                          " 50.00%    0.00%    <- walk\n"
                          " 50.00%   50.00%    -> malloc\n"
                          " 50.00%    0.00%    -> walk\n"
                          "\n"
                          " 70.00%   70.00%  malloc\n"
                          " 50.00%   50.00%    <- walk\n"
                          " 20.00%   20.00%    <- [truncated]\n",
                  .table = {.callers = "^(walk|malloc)$", .callees = "walk"}, .columns = 40);
    assert_report("cycles: 10,000 cycles in 3 samples\n", .table.callers = "absent");
}

TEST(percentages_are_of_what_the_filters_keep)
{
    assert_report("cycles: 2,000 cycles in 1 sample\n"
                  "The filters keep 1 of 3 samples (33.33%).\n\n"
                  "  Total     Self  Total cost   Self cost  Function\n"
                  "100.00%  100.00%       2,000       2,000  pool_1\n",
                  .view.filter = {.ignore = "main", .hide = "."});
}

TEST(each_event_has_its_own_table)
{
    struct profile profile = {0};
    ADD_SAMPLE(&profile, "f", .weight = 9);
    ADD_SAMPLE(&profile, "g", .event = "ns", .weight = 1500);
    AUTO_FREE char *report = make_report(&profile, (struct request){.view.naming.label_events = 1});
    assert_string_equal(report, "cycles: 9 cycles in 1 sample\n\n"
                                "  Total     Self  Total cost   Self cost  Object  Function\n"
                                "100.00%  100.00%           9           9  app     f\n\n"
                                "ns: 1.50 us in 1 sample\n\n"
                                "  Total     Self  Total cost   Self cost  Object  Function\n"
                                "100.00%  100.00%     1.50 us     1.50 us  app     g\n");
}

TEST(one_name_in_two_objects_is_two_rows)
{
    struct profile profile = {0};
    ADD_SAMPLE(&profile, "init;init|l");
    AUTO_FREE char *report = make_report(&profile, (struct request){.columns = 40});
    assert_non_null(strstr(report, "100.00%  100.00%  libc.so.6  init\n"
                                   "100.00%    0.00%  app        init\n"));
}

TEST(no_line_is_wider_than_the_terminal)
{
    for (unsigned columns = 1; columns < 130; columns++) {
        struct profile profile = {0};
        ADD_SAMPLE(&profile,
                   "関数関数関数関数関数関数関数関数関数関数関数関数関数関数関数;\x1b\n\xff|l",
                   .weight = UINT64_MAX);
        AUTO_FREE char *report =
            make_report(&profile, (struct request){.table.callees = ".", .columns = columns});
        for (const char *line = report, *end; (end = strchr(line, '\n')); line = end + 1)
            assert_in_range(text_width(line, end - line), 0, columns);
    }
}

TEST(json_has_exact_weights_and_whole_paths)
{
    AUTO_FREE char *json = report_on_app(
        (struct request){.table = {.subject = BY_LINE, .callees = "main"}, .json = true});
    size_t length = 0;
    for (const char *at = json; *at; at++)
        if (*at != ' ' && *at != '\n')
            json[length++] = *at == '"' ? '\'' : *at;
    json[length] = '\0';
    assert_non_null(strstr(
        json, "{'by':'line','events':[{'name':'cycles','unit':'cycles','total':10000,'samples':3,"
              "'unfiltered_total':10000,'unfiltered_samples':3,'rows':[{'name':'main:test.c:1',"
              "'kind':'program','object':'/bin/app','file':'/src/test.c','line':1,'total':8000,"
              "'self':0,'total_percent':80.0000,'self_percent':0.0000,'total_samples':2,"
              "'self_samples':0,'callees':[{'name':'walk:test.c:2',"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recursion_is_counted_once),
        cmocka_unit_test(rows_are_sorted_and_limited),
        cmocka_unit_test(rows_can_be_objects_threads_or_lines),
        cmocka_unit_test(callers_and_callees_count_each_call_once_a_sample),
        cmocka_unit_test(percentages_are_of_what_the_filters_keep),
        cmocka_unit_test(each_event_has_its_own_table),
        cmocka_unit_test(one_name_in_two_objects_is_two_rows),
        cmocka_unit_test(no_line_is_wider_than_the_terminal),
        cmocka_unit_test(json_has_exact_weights_and_whole_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
