/* The reverse call graph: who calls a function, and whether anything else can. */
#include <stdio.h>

#include "tests/support/code_builder.h"
#include "tests/support/unit.h"

static void count_branch(void *sink, uint64_t source, bool is_call)
{
    (void)source;
    ((unsigned *)sink)[is_call]++;
}

/* `caller` comes after a function of 16 bytes at CODE_ADDRESS, which it calls once. */
static bool has_no_other_caller(enum isa isa, const char *function, const char *caller)
{
    CLEANUP(test_binary_free) struct test_binary binary = {.isa = isa};
    test_binary_add(&binary, function);
    struct range callee = {CODE_ADDRESS, test_binary_end(&binary)};
    test_binary_add(&binary, caller);
    VECTOR_PUSH(&binary.functions, callee);
    VECTOR_PUSH(&binary.functions, (struct range){callee.end, test_binary_end(&binary)});
    test_binary_open(&binary);
    unsigned counts[2] = {0};
    bool is_complete = code_each_caller(binary.code, callee, count_branch, counts);
    assert_int_equal(counts[true], 1);
    assert_int_equal(counts[false], 0);
    return is_complete;
}

#define X86_FUNCTION "eb 00 90 90 90 90 90 90 90 90 90 90 90 90 90 c3"
#define AARCH64_FUNCTION "14000001 d503201f d503201f d65f03c0"

TEST(a_function_whose_address_is_taken_may_have_other_callers)
{
    assert_false(has_no_other_caller(ISA_X86_64, X86_FUNCTION, "e8 ffffffeb 48 8d 3d ffffffe4 c3"));
    assert_false(has_no_other_caller(ISA_X86_64, X86_FUNCTION, "e8 ffffffeb bf 00010000 c3"));
    assert_false(
        has_no_other_caller(ISA_X86_64, X86_FUNCTION, "e8 ffffffeb c3 90 90 0000000000010000"));
    /* adrp and add; adr. */
    assert_false(
        has_no_other_caller(ISA_AARCH64, AARCH64_FUNCTION, "97fffffc 90000001 91000020 d65f03c0"));
    assert_false(has_no_other_caller(ISA_AARCH64, AARCH64_FUNCTION, "97fffffc 10ffff60 d65f03c0"));
}

TEST(any_other_function_has_only_the_callers_in_the_code)
{
    assert_true(has_no_other_caller(ISA_X86_64, X86_FUNCTION, "e8 ffffffeb c3"));
    assert_true(
        has_no_other_caller(ISA_AARCH64, AARCH64_FUNCTION, "97fffffc 90000001 91040020 d65f03c0"));
}

TEST(nothing_is_proved_where_addresses_cannot_be_found)
{
    assert_false(has_no_other_caller(ISA_I386, X86_FUNCTION, "e8 ffffffeb c3"));
}

TEST(each_call_is_found_once_in_code_that_is_swept_in_parts)
{
    enum {
        CALLERS = 40000
    };
    CLEANUP(test_binary_free) struct test_binary binary = {.isa = ISA_X86_64};
    test_binary_add(&binary, X86_FUNCTION);
    struct range callee = {CODE_ADDRESS, test_binary_end(&binary)};
    VECTOR_PUSH(&binary.functions, callee);
    for (unsigned i = 0; i < CALLERS; i++) {
        /* A sweep that began within the constant would take the call for an operand. */
        uint64_t start = test_binary_add(&binary, "48 b8 b8b8b8b8b8b8b8b8");
        char call[32];
        snprintf(call, sizeof call, "e8 %08x c3 90", (uint32_t)(CODE_ADDRESS - (start + 15)));
        test_binary_add(&binary, call);
        VECTOR_PUSH(&binary.functions, (struct range){start, test_binary_end(&binary)});
    }
    test_binary_open(&binary);
    unsigned counts[2] = {0};
    code_each_caller(binary.code, callee, count_branch, counts);
    assert_int_equal(counts[true], CALLERS);
    assert_int_equal(counts[false], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_whose_address_is_taken_may_have_other_callers),
        cmocka_unit_test(any_other_function_has_only_the_callers_in_the_code),
        cmocka_unit_test(each_call_is_found_once_in_code_that_is_swept_in_parts),
        cmocka_unit_test(nothing_is_proved_where_addresses_cannot_be_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
