#include "analyzer/unwind/rules/exidx.h"
#include "tests/support/code_builder.h"
#include "tests/support/unit.h"

/* A binary with 16 bytes of code, whose second half has one entry. `rest` is the entry's second
 * word, and then .ARM.extab. */
static struct rule_text rule_of(bool big_endian, const char *rest, uint64_t offset)
{
    CLEANUP(test_binary_free) struct test_binary binary = {ISA_ARM, big_endian};
    test_binary_add(&binary, "00000000 00000000 00000000 00000000");
    binary.exidx.start = test_binary_add(&binary, "7ffffff8");
    binary.exidx.end = binary.exidx.start + 8;
    test_binary_add(&binary, rest);
    test_binary_open(&binary);
    struct unwind_rule rule;
    if (!exidx_rule(binary.image, CODE_ADDRESS + offset, &rule))
        return (struct rule_text){""};
    assert_int_equal(rule.trust, TRUST_CHECKED);
    return describe_rule(&rule);
}

TEST(entries_give_rules)
{
    static const char *const cases[][2] = {
        {"80b0b0b0", "r13+0 r14"},
        {"8002a9b0", "r13+24 [r13+20]"},                   /* 12 bytes, then r4, r5 and lr. */
        {"80978408", "r7+8 [r7+4]"},                       /* From r7: r7 and lr. */
        {"80b201a8", "r13+528 [r13+524]"},                 /* 520 bytes, then r4 and lr. */
        {"80c981a8", "r13+24 [r13+20]"},                   /* d8 and d9, then r4 and lr. */
        {"00000004 8101b108 8400b0b0", "r13+8 [r13+4]"},   /* The long form: r3, then lr. */
        {"00000004 00001234 0001a8b0", "r13+16 [r13+12]"}, /* After a personality routine. */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (int big_endian = 0; big_endian < 2; big_endian++)
            assert_string_equal(rule_of(big_endian, cases[i][0], 8).text, cases[i][1]);
}

TEST(code_before_the_first_entry_has_none)
{
    assert_string_equal(rule_of(false, "80a8b0b0", 6).text, "");
}

TEST(refusals_and_damage_give_none)
{
    static const char *const cases[] = {
        "00000001",          /* Cannot unwind. */
        "808000b0",          /* Refuses to. */
        "80ffb0b0",          /* A spare instruction. */
        "83a8b0b0",          /* An unknown personality. */
        "800000b2",          /* Its operand is missing. */
        "00100000",          /* It points outside the file. */
        "00000004 8105a8b0", /* It has more words than the file. */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(rule_of(false, cases[i], 8).text, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_give_rules),
        cmocka_unit_test(code_before_the_first_entry_has_none),
        cmocka_unit_test(refusals_and_damage_give_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
