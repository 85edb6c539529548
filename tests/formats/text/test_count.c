#include "formats/text/count.h"
#include "tests/support/unit.h"

TEST(counts_are_exact)
{
    static const struct {
        const char *text;
        struct decimal_count count;
    } cases[] = {
        {"0", {0}},
        {"007", {7}},
        {"18446744073709551615", {UINT64_MAX}},
        {"1.", {1}},
        {".5", {0, 500000000}},
        {"12.000000001", {12, 1}},
        {"0.30000000000000004", {0, 300000000}},
        {"0.9999999996", {1}},
        {"1.5e+06", {1500000}},
        {"25E-3", {0, 25000000}},
        {"5e-10", {0, 1}},
        {"1e-300", {0}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct decimal_count count;
        assert_true(parse_count(span_of(cases[i].text), &count));
        assert_int_equal(count.whole, cases[i].count.whole);
        assert_int_equal(count.billionths, cases[i].count.billionths);
    }
}

TEST(other_words_are_no_counts)
{
    static const char *const words[] = {"",
                                        ".",
                                        "-1",
                                        "1,5",
                                        "1,234",
                                        "1.2.3",
                                        "1e",
                                        "e5",
                                        "1e20",
                                        "0x10",
                                        "nan",
                                        "inf",
                                        "5%",
                                        "18446744073709551616",
                                        "18446744073709551615.9999999999"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        struct decimal_count count;
        assert_false(parse_count(span_of(words[i]), &count));
    }
}

TEST(decimals_give_way_to_the_total)
{
    CLEANUP(profile_free) struct profile profile = {.keep_samples = true};
    struct count_sum sum = count_sum_start(&profile);
    assert_true(count_sum_add(&sum, (struct profile_entry){.stack = 1}, (struct decimal_count){2}));
    assert_true(count_sum_add(&sum, (struct profile_entry){.stack = 2},
                              (struct decimal_count){3, 250000000}));
    assert_int_equal(profile.weight_decimals, 2);
    assert_int_equal(profile.samples.items[0].weight, 200);
    assert_false(sum.rounded);

    struct decimal_count huge = {UINT64_MAX / 20};
    assert_true(count_sum_add(&sum, (struct profile_entry){.stack = 3}, huge));
    assert_int_equal(profile.weight_decimals, 1);
    assert_int_equal(profile.entries.items[1].weight, 32);
    assert_true(sum.rounded);
    assert_false(
        count_sum_add(&sum, (struct profile_entry){0}, (struct decimal_count){UINT64_MAX}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_exact),
        cmocka_unit_test(other_words_are_no_counts),
        cmocka_unit_test(decimals_give_way_to_the_total),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
