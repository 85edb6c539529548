#include "base/memory.h"
#include "base/text.h"
#include "tests/support/unit.h"

static void assert_made_safe(const char *text, const char *expected)
{
    AUTO_FREE char *safe = text_make_safe(text);
    assert_string_equal(safe, expected);
}

TEST(ordinary_text_is_unchanged)
{
    assert_made_safe("", "");
    assert_made_safe("a<b>&\"c\"\\n; é 関数 😀", "a<b>&\"c\"\\n; é 関数 😀");
}

TEST(control_codes_are_spelled_out)
{
    assert_made_safe("a\n\t\r\x1b[2J\x7f", "a\\x0a\\x09\\x0d\\x1b[2J\\x7f");
    assert_made_safe("\xc2\x9b", "\\xc2\\x9b");
    assert_made_safe("\xe2\x80\xa8", "\\xe2\\x80\\xa8");
    assert_made_safe("\xef\xbb\xbf\xef\xbf\xbf", "\\xef\\xbb\\xbf\\xef\\xbf\\xbf");
}

TEST(broken_utf8_is_spelled_out)
{
    assert_made_safe("\x80", "\\x80");
    assert_made_safe("\xe2\x82", "\\xe2\\x82");
    assert_made_safe("\xe2(é", "\\xe2(é");
    assert_made_safe("\xc0\xaf", "\\xc0\\xaf");
    assert_made_safe("\xed\xa0\x80", "\\xed\\xa0\\x80");
    assert_made_safe("\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80");
}

static void check_random_bytes(uint64_t seed)
{
    static const char bytes[] = "a; \n\x1b\x80\x9b\xa9\xae\xc2\xc3\xe2\xe9\xf0\xff";
    char text[24] = "";
    for (size_t length = random_below(&seed, sizeof text); length--;)
        text[length] = bytes[random_below(&seed, strlen(bytes))];
    AUTO_FREE char *safe = text_make_safe(text);
    assert_made_safe(safe, safe);
    assert_int_equal(text_width(text, strlen(text)), text_width(safe, strlen(safe)));
    for (size_t at = 0; safe[at];) {
        uint32_t code;
        at += utf8_decode(safe + at, strlen(safe + at), &code);
        assert_true(code != UTF8_INVALID && code >= ' ' && (code < 0x7f || code >= 0xa0));
    }
    CLEANUP(writer_free) struct writer clipped = {0};
    size_t columns = random_below(&seed, 20), width = write_clipped(&clipped, text, columns);
    assert_in_range(width, 0, columns);
    assert_int_equal(width, text_width(clipped.data, clipped.size));
}

TEST(any_bytes_become_safe_and_stay_so)
{
    for (uint64_t seed = 0; seed < 5000; seed++)
        check_random_bytes(seed);
}

TEST(a_folded_frame_has_no_separator)
{
    CLEANUP(writer_free) struct writer frame = {0};
    write_folded_frame(&frame, ";a;b\n;", 6);
    assert_string_equal(writer_text(&frame), ":a:b\\x0a:");
}

static void assert_clipped(const char *text, size_t columns, const char *expected)
{
    CLEANUP(writer_free) struct writer clipped = {0};
    write_clipped(&clipped, text, columns);
    assert_string_equal(writer_text(&clipped), expected);
}

TEST(clipping_counts_columns_and_keeps_characters_whole)
{
    assert_clipped("abcdef", 6, "abcdef");
    assert_clipped("abcdefg", 6, "abc...");
    assert_clipped("関数関数", 6, "関...");
    assert_clipped("e\xcc\x81", 1, "e\xcc\x81");
    assert_clipped("a\nbcd", 7, "a...");
    assert_clipped("abc", 2, "..");
    assert_clipped("abc", 0, "");
}

TEST(numbers_for_programs_are_exact)
{
    CLEANUP(writer_free) struct writer text = {0};
    const struct {
        uint64_t value;
        unsigned decimals;
        const char *expected;
    } cases[] = {
        {0, 0, "0"},     {0, 3, "0"},       {1200, 2, "12"},
        {5, 3, "0.005"}, {1050, 3, "1.05"}, {UINT64_MAX, 19, "1.8446744073709551615"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        text.size = 0;
        write_weight(&text, cases[i].value, cases[i].decimals);
        assert_string_equal(writer_text(&text), cases[i].expected);
    }
    text.size = 0;
    write_hex(&text, 0, 0);
    write_hex(&text, 0xabc, 5);
    write_hex(&text, UINT64_MAX, 4);
    assert_string_equal(writer_text(&text), "0  abcffffffffffffffff");
}

/* The text lasts only to the end of the full expression. */
#define assert_number(number, expected) assert_string_equal((number).text, expected)

TEST(numbers_for_people_have_separators_and_units)
{
    assert_number(format_count(999), "999");
    assert_number(format_count(UINT64_MAX), "18,446,744,073,709,551,615");
    assert_number(format_percent(1, 3), "33.33%");
    assert_number(format_percent(0, 0), "0.00%");
    assert_number(format_weight(999, 0, "ns"), "999 ns");
    assert_number(format_weight(1250000000, 0, "ns"), "1.25 s");
    assert_number(format_weight(999600000, 0, "ns"), "1.00 s");
    assert_number(format_weight(250000000, 0, "ns"), "250 ms");
    assert_number(format_weight(1, 0, "samples"), "1 sample");
    assert_number(format_weight(15, 1, "samples"), "1.5 samples");
    assert_number(format_weight(1234, 0, "a\x1b"), "1,234 a\\x1b");
    assert_number(format_weight(1234, 0, ""), "1,234");
}

TEST(a_long_unit_is_cut_between_characters)
{
    CLEANUP(writer_free) struct writer unit = {0};
    for (int i = 0; i < 100; i++)
        write_text(&unit, "é");
    struct number_text number = format_weight(1, 0, writer_text(&unit));
    assert_made_safe(number.text, number.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_text_is_unchanged),
        cmocka_unit_test(control_codes_are_spelled_out),
        cmocka_unit_test(broken_utf8_is_spelled_out),
        cmocka_unit_test(any_bytes_become_safe_and_stay_so),
        cmocka_unit_test(a_folded_frame_has_no_separator),
        cmocka_unit_test(clipping_counts_columns_and_keeps_characters_whole),
        cmocka_unit_test(numbers_for_programs_are_exact),
        cmocka_unit_test(numbers_for_people_have_separators_and_units),
        cmocka_unit_test(a_long_unit_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
