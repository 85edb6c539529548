/* Programs too large to sweep, and code that defeats the analysis. */
#include "tests/support/listing.h"
#include "tests/support/unit.h"

enum {
    TOO_LARGE_TO_SWEEP = 5 << 20
};

static void repeat(struct test_binary *binary, const char *numbers, size_t size)
{
    size_t start = binary->text.count;
    test_binary_add(binary, numbers);
    for (size_t from = start; binary->text.count < start + size; from++) {
        uint8_t byte = binary->text.items[from];
        VECTOR_PUSH(&binary->text, byte);
    }
}

static void pad_to_16(struct test_binary *binary)
{
    while (test_binary_end(binary) % 16)
        test_binary_add(binary, "cc");
}

static void expect_rule(const struct test_binary *binary, uint64_t address, bool in_call,
                        const char *rule)
{
    assert_string_equal(describe_analysis(binary, address, in_call).text, rule);
}

static void expect_start(const struct test_binary *binary, uint64_t address, uint64_t start)
{
    struct range function;
    assert_true(code_function_at(binary->code, address, &function));
    assert_int_equal(function.start, start);
}

static int saved_offset(const struct test_binary *binary, uint64_t address, unsigned slot)
{
    struct unwind_rule rule;
    assert_true(code_analyze(binary->code, address, false, &rule));
    const struct value_rule *saved = rule_saved(&rule, slot);
    return saved ? saved->offset : 0;
}

TEST(a_large_program_is_divided_by_padding_and_prologues)
{
    enum {
        RBX = 3
    };
    CLEANUP(test_binary_free) struct test_binary binary = {ISA_X86_64};
    repeat(&binary, "c3 cc cc cc cc cc cc cc cc cc cc cc cc cc cc cc", TOO_LARGE_TO_SWEEP);
    /* push %rbp; mov %rsp,%rbp; push %rbx; push %rax */
    uint64_t framed = test_binary_add(&binary, "55 48 89 e5 53 50");
    uint64_t call = test_binary_add(&binary, "ff d6");
    uint64_t release = test_binary_add(&binary, "48 83 c4 08");
    uint64_t pops = test_binary_add(&binary, "5b 5d c3");
    pad_to_16(&binary);
    /* sub $24,%rsp; call *%rsi; add $24,%rsp; ret */
    uint64_t frameless = test_binary_add(&binary, "48 83 ec 18 ff d6 48 83 c4 18 c3");
    pad_to_16(&binary);
    /* With no branch at all: push %rbp; mov %rsp,%rbp; push %rbx; mov %edi,%ebx; pops; ret */
    uint64_t straight = test_binary_add(&binary, "55 48 89 e5 53 89 fb 5b 5d c3");
    pad_to_16(&binary);
    /* A function that fills its 16 bytes, then a leaf with neither padding nor prologue. */
    uint64_t full = test_binary_add(&binary, "55 48 89 e5 48 b8 01 02 03 04 05 06 07 08 5d c3");
    uint64_t leaf = test_binary_add(&binary, "89 f8 c3");
    pad_to_16(&binary);
    /* Built for size: one that ends in a call, and straight after it one that also saves %rbx. */
    test_binary_add(&binary, "55 48 89 e5 ff d6");
    uint64_t unaligned = test_binary_add(&binary, "55 48 89 e5 53 ff d6 5b 5d c3");
    pad_to_16(&binary);
    /* One that ends in a call, then nops, then one that starts with no prologue. */
    test_binary_add(&binary, "48 83 ec 08 ff d6 66 2e 0f 1f 84 00 00 00 00 00");
    uint64_t after_nops = test_binary_add(&binary, "89 f8 48 83 ec 08 ff d6");
    repeat(&binary, "cc", 64);
    test_binary_open(&binary);

    expect_rule(&binary, framed, false, "r7+8 [-8]");
    expect_rule(&binary, framed + 1, false, "r7+16 [-8]");
    expect_rule(&binary, call, false, "r6+16 [-8]");
    expect_rule(&binary, release, true, "r6+16 [-8]");
    expect_rule(&binary, pops + 2, false, "r7+8 [-8]");
    assert_int_equal(saved_offset(&binary, framed + 4, RBX), 0);
    assert_int_equal(saved_offset(&binary, release, RBX), -24);
    assert_int_equal(saved_offset(&binary, pops + 1, RBX), 0);
    expect_rule(&binary, frameless + 6, true, "r7+32 [-8]");
    expect_rule(&binary, leaf, false, "r7+8 [-8]");
    assert_int_equal(saved_offset(&binary, unaligned + 5, RBX), -24);
    expect_start(&binary, unaligned + 5, unaligned);
    assert_string_not_equal(describe_analysis(&binary, after_nops, false).text, "r7+16 [-8]");
    assert_int_equal(saved_offset(&binary, straight + 7, RBX), -24);
    expect_start(&binary, pops, framed);
    expect_start(&binary, frameless + 6, frameless);
    expect_start(&binary, full + 4, full);
    expect_start(&binary, leaf + 2, leaf);
    assert_false(code_exceeds_limits(binary.code, call));
    assert_false(code_exceeds_limits(binary.code, frameless));
}

TEST(so_is_one_for_aarch64)
{
    CLEANUP(test_binary_free) struct test_binary binary = {ISA_AARCH64};
    /* stp x29,x30,[sp,-32]!; blr x1; ldp x29,x30,[sp],32; ret */
    repeat(&binary, "a9be7bfd d63f0020 a8c27bfd d65f03c0", TOO_LARGE_TO_SWEEP);
    test_binary_open(&binary);
    uint64_t start = CODE_ADDRESS + (3 << 20);
    expect_rule(&binary, start + 8, true, "r31+32 [-24]");
    expect_start(&binary, start + 8, start);
}

TEST(leaves_without_prologues_are_cut_after_returns)
{
    CLEANUP(test_binary_free) struct test_binary binary = {ISA_X86_64};
    /* mov %edi,%eax; add %esi,%eax; ret; nops */
    repeat(&binary, "89 f8 01 f0 c3 0f 1f 00 0f 1f 84 00 00 00 00 00", TOO_LARGE_TO_SWEEP);
    test_binary_open(&binary);
    uint64_t start = CODE_ADDRESS + (3 << 20) + 4096;
    expect_rule(&binary, start + 2, false, "r7+8 [-8]");
    expect_start(&binary, start + 2, start);
}

/* As GHC compiles Haskell: a stack of its own in %rbp, and jumps in place of calls and returns. */
static const char *const continuations = "48 83 c5 08 48 89 c3 ff 65 00 66 0f 1f 44 00 00";

TEST(code_without_function_bounds_exceeds_the_limits)
{
    static const size_t sizes[] = {1 << 20, TOO_LARGE_TO_SWEEP};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        CLEANUP(test_binary_free) struct test_binary binary = {ISA_X86_64};
        repeat(&binary, continuations, sizes[i]);
        test_binary_open(&binary);
        uint64_t middle = CODE_ADDRESS + sizes[i] / 2;
        expect_rule(&binary, middle, false, "");
        assert_true(code_exceeds_limits(binary.code, middle));
        assert_false(code_exceeds_limits(binary.code, test_binary_end(&binary)));
    }
}

/* Each block is tried as an entry, runs through all that follow, and is rejected at the end. */
TEST(steps_on_rejected_entries_are_limited_whatever_is_asked_first)
{
    for (unsigned asks_end_first = 0; asks_end_first < 2; asks_end_first++) {
        CLEANUP(test_binary_free) struct test_binary binary = {ISA_X86_64};
        uint64_t good = test_binary_add(&binary, "53 ff d6 5b c3"); /* push; call; pop; ret */
        repeat(&binary, "89 f8 eb 00", 32 << 10);                   /* mov; jmp to the next */
        test_binary_add(&binary, "5b c3");                          /* pop; ret */
        uint64_t last = test_binary_add(&binary, "53 ff d6 5b c3");
        test_binary_open(&binary);
        if (asks_end_first)
            expect_rule(&binary, last + 1, false, "");
        expect_rule(&binary, good + 1, false, "r7+16 [-8]");
        expect_rule(&binary, last + 1, false, "");
        assert_true(code_exceeds_limits(binary.code, last));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_program_is_divided_by_padding_and_prologues),
        cmocka_unit_test(so_is_one_for_aarch64),
        cmocka_unit_test(leaves_without_prologues_are_cut_after_returns),
        cmocka_unit_test(code_without_function_bounds_exceeds_the_limits),
        cmocka_unit_test(steps_on_rejected_entries_are_limited_whatever_is_asked_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
