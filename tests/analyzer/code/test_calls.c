#include "tests/support/listing.h"
#include "tests/support/unit.h"

static const struct line program[] = {
    FUNCTION,                    /* caller */
    {"e8 04 00 00 00"},          /* call tail */
    {"ff d3"},                   /* call *%rbx */
    {"eb 06"},                   /* jmp plain */
    FUNCTION,                    /* tail */
    {"78 02"},                   /* js cold */
    {"eb 02"},                   /* jmp plain */
    FUNCTION,                    /* cold */
    {"0f 0b"},                   /* ud2 */
    FUNCTION,                    /* plain */
    {"c3"},                      /* ret */
    FUNCTION,                    /* pointer */
    {"ff e0"},                   /* jmp *%rax */
    FUNCTION,                    /* switch */
    {"83 ff 00 77 10"},          /* cmp $0,%edi; ja 1f */
    {"48 8d 15 0a 00 00 00"},    /* lea 2f(%rip),%rdx */
    {"48 63 04 ba"},             /* movslq (%rdx,%rdi,4),%rax */
    {"48 01 d0 ff e0"},          /* add %rdx,%rax; jmp *%rax */
    {"c3"},                      /* 1: ret */
    FUNCTION,                    /* table */
    {"ff ff ff ff"},             /* 2: .long 1b-2b */
    FUNCTION,                    /* checked */
    {"48 39 d1"},                /* cmp %rdx,%rcx */
    FUNCTION,                    /* unchecked */
    {"c3"},                      /* ret */
    FUNCTION,                    /* to_stub */
    {"eb 06 cc cc cc cc cc cc"}, /* jmp stub; .balign 8,0xcc */
    FUNCTION,                    /* stub */
    {"ff 25 00 10 00 00"},       /* jmp *0x1000(%rip) */
};

enum function {
    CALLER,
    TAIL,
    COLD,
    PLAIN,
    POINTER,
    SWITCH,
    TABLE,
    CHECKED,
    UNCHECKED,
    TO_STUB,
    STUB,
    ELSEWHERE,
};

static uint64_t start_of(const struct test_binary *binary, enum function function)
{
    return function == ELSEWHERE ? ADDRESS_ELSEWHERE : binary->functions.items[function].start;
}

TEST(where_a_call_can_lead)
{
    static const struct {
        enum function called, running;
        enum reach reach;
    } cases[] = {
        {PLAIN, PLAIN, REACH_YES},         {TAIL, COLD, REACH_YES},
        {TAIL, PLAIN, REACH_YES},          {CHECKED, UNCHECKED, REACH_YES},
        {TO_STUB, STUB, REACH_YES},        {CALLER, TAIL, REACH_NO},
        {PLAIN, POINTER, REACH_NO},        {TAIL, ELSEWHERE, REACH_NO},
        {SWITCH, PLAIN, REACH_NO},         {POINTER, PLAIN, REACH_MAYBE},
        {TO_STUB, ELSEWHERE, REACH_MAYBE},
    };
    CLEANUP(test_binary_free) struct test_binary binary = {ISA_X86_64};
    listing_build(&binary, WITH_SYMBOLS, program, COUNT_OF(program));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t target = start_of(&binary, cases[i].called),
                 at = start_of(&binary, cases[i].running);
        if (code_reaches(binary.code, target, at) != cases[i].reach ||
            code_plainly_reaches(binary.code, target, at) != (cases[i].reach == REACH_YES))
            fail_msg("case %zu", i);
    }
}

static void list_callee(void *sink, uint64_t target, uint64_t return_address)
{
    uint64_t **next = sink;
    *(*next)++ = target;
    *(*next)++ = return_address;
}

TEST(calls_and_tail_calls_are_listed)
{
    CLEANUP(test_binary_free) struct test_binary binary = {ISA_X86_64};
    listing_build(&binary, WITH_SYMBOLS, program, COUNT_OF(program));
    uint64_t found[16] = {0}, *next = found;
    uint64_t expected[16] = {start_of(&binary, TAIL), CODE_ADDRESS + 5, start_of(&binary, PLAIN),
                             0};
    code_each_callee(binary.code, CODE_ADDRESS + 1, CALLEES_CALLED | CALLEES_TAIL, list_callee,
                     &next);
    assert_memory_equal(found, expected, sizeof found);
}

TEST(a_call_is_recognized_on_each_architecture)
{
    /* Each direct call leads to itself. */
    static const struct {
        enum isa isa;
        const char *direct, *indirect, *jump;
    } sets[] = {
        {ISA_X86_64, "e8 fffffffb", "41 ff 54 24 08", "ff e0"},
        {ISA_I386, "e8 fffffffb", "65 ff 15 00000010", "ff e0"},
        {ISA_AARCH64, "94000000", "d63f0020", "d61f0020"},
        {ISA_ARM, "f7ff fffe", "bf00 4798", "bf00 4718"},
        {ISA_ARM, "ebfffffe", "e12fff33", "e12fff13"},
        {ISA_MIPS32, "0411ffff 00000000", "0320f809 00000000", "03200008 00000000"},
        {ISA_MIPS64, "0c004000 00000000", "0320f809 00000000", "03200008 00000000"},
        {ISA_S390X, "c0e5 00000000", "0de1", "07f1"},
        {ISA_PPC64, "48000001", "4e800421", "4e800420"},
        {ISA_RISCV64, "00000097 000080e7", "9782", "8782"},
    };
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        CLEANUP(test_binary_free)
        struct test_binary binary = {sets[i].isa, sets[i].isa == ISA_S390X};
        test_binary_add(&binary, sets[i].direct);
        uint64_t first = test_binary_add(&binary, sets[i].indirect);
        uint64_t second = test_binary_add(&binary, sets[i].jump), end = test_binary_end(&binary);
        test_binary_open(&binary);
        assert_int_equal(code_call_before(binary.code, first).kind, CALL_DIRECT);
        assert_int_equal(code_call_before(binary.code, first).target, CODE_ADDRESS);
        assert_int_equal(code_call_before(binary.code, second).kind, CALL_INDIRECT);
        assert_int_equal(code_call_before(binary.code, end).kind, CALL_NONE);
        assert_int_equal(code_call_before(binary.code, end + 64).kind, CALL_UNREADABLE);
    }
}

TEST(a_signal_trampoline_ends_where_the_next_function_starts)
{
    static const struct line lines[] = {
        FUNCTION,     /* before */
        {"d503201f"}, /* nop */
        FUNCTION,     /* trampoline */
        {"d2801168"}, /* mov x8,139 */
        {"d4000001"}, /* svc 0 */
        FUNCTION,     /* after */
        {"d65f03c0"}, /* ret */
    };
    for (int symbols = WITH_SYMBOLS; symbols <= STRIPPED; symbols++) {
        CLEANUP(test_binary_free) struct test_binary binary = {ISA_AARCH64};
        listing_build(&binary, symbols, lines, COUNT_OF(lines));
        struct unwind_rule rule;
        assert_false(code_signal_rule(binary.code, CODE_ADDRESS, &rule));
        assert_true(code_signal_rule(binary.code, CODE_ADDRESS + 4, &rule));
        assert_true(code_signal_rule(binary.code, CODE_ADDRESS + 8, &rule));
        assert_int_equal(rule.flags, RULE_SIGNAL);
        assert_string_equal(describe_rule(&rule).text, "[r31+560] [r31+568]");
        assert_int_equal(code_signal_rule(binary.code, CODE_ADDRESS + 12, &rule),
                         symbols == STRIPPED);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(where_a_call_can_lead),
        cmocka_unit_test(calls_and_tail_calls_are_listed),
        cmocka_unit_test(a_call_is_recognized_on_each_architecture),
        cmocka_unit_test(a_signal_trampoline_ends_where_the_next_function_starts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
