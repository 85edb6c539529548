#include "analyzer/events/record_line.h"
#include "base/memory.h"
#include "base/vector.h"
#include "tests/support/unit.h"

static void check(const char *line, const char *const *removed, const char *added,
                  const char *expected)
{
    AUTO_FREE char *copy = mem_strdup(line);
    AUTO_VECTOR VECTOR(const char *) words = {0};
    for (char *rest = copy, *word; *line && (word = strsep(&rest, " "));)
        VECTOR_PUSH(&words, word);
    CLEANUP(writer_free) struct writer out = {0};
    write_record_line(&out, words.items, words.count, (struct record_change){removed, added});
    assert_string_equal(writer_text(&out), expected);
}

TEST(an_option_goes_in_every_spelling)
{
    static const char *const lines[] = {
        "/usr/bin/perf record -a -g ./app",
        "perf record -ag ./app",
        "perf record -ga ./app",
        "perf record --call-graph fp -a ./app",
        "perf record -a --call-graph=dwarf,4096 ./app",
        "perf record --call lbr -a -g ./app",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        check(lines[i], OPTIONS("call-graph"), "--call-graph dwarf",
              "perf record --call-graph dwarf -a ./app");
    check("perf record -gF99 -F 5 --freq=7 --freq 8 x", OPTIONS("freq"), NULL, "perf record -g x");
}

TEST(values_and_the_programs_own_words_are_no_options)
{
    check("perf record -o -g -eg ./app -g", OPTIONS("call-graph"), NULL,
          "perf record -o -g -eg ./app -g");
    check("perf record -z -g -- -g record", OPTIONS("call-graph"), NULL,
          "perf record -z -- -g record");
    check("perf record --switch-output -g --off-cpu -g x", OPTIONS("call-graph"), NULL,
          "perf record --switch-output --off-cpu x");
    check("perf record -B --no-buildid-cache x", OPTIONS("no-buildid"), NULL,
          "perf record --no-buildid-cache x");
    check("perf record -F", NULL, NULL, "perf record -F");
}

TEST(another_recording_command_is_kept)
{
    check("perf sched record -g x", NULL, "-m 16M", "perf sched record -m 16M -g x");
}

TEST(the_recording_is_not_sent_to_the_terminal)
{
    check("perf record -o - x", NULL, NULL, "perf record x");
    check("perf record --output=- x", NULL, NULL, "perf record x");
}

TEST(an_unknown_command_gets_a_placeholder)
{
    check("", NULL, "-F 9", "perf record -F 9 --call-graph dwarf -- PROGRAM");
    check("perf inject -i x", OPTIONS("call-graph"), "--call-graph fp",
          "perf record --call-graph fp -- PROGRAM");
}

TEST(words_are_quoted)
{
    check("perf record -e {a,b}:S it's \\'\n", NULL, NULL,
          "perf record -e '{a,b}:S' 'it'\\''s' $'\\x5c\\x27\\x0a'");
}

TEST(the_last_value_counts)
{
    const char *const words[] = {"perf", "record", "-F", "1", "--freq=2", "-m8", "x", "-F", "3"};
    assert_string_equal(record_line_value(words, COUNT_OF(words), "freq"), "2");
    assert_string_equal(record_line_value(words, COUNT_OF(words), "mmap-pages"), "8");
    assert_null(record_line_value(words, COUNT_OF(words), "count"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_option_goes_in_every_spelling),
        cmocka_unit_test(values_and_the_programs_own_words_are_no_options),
        cmocka_unit_test(another_recording_command_is_kept),
        cmocka_unit_test(the_recording_is_not_sent_to_the_terminal),
        cmocka_unit_test(an_unknown_command_gets_a_placeholder),
        cmocka_unit_test(words_are_quoted),
        cmocka_unit_test(the_last_value_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
