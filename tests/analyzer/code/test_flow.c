/* What does not depend on the instruction set, shown on AArch64 and x86-64. */
#include "tests/support/listing.h"
#include "tests/support/unit.h"

TEST(the_worked_example_of_the_manual)
{
    static const struct line lines[] = {
        FUNCTION,                      /* f */
        {"85 ff", "r7+8 [-8]"},        /* test %edi,%edi */
        {"74 10", "r7+8 [-8]"},        /* je 1f */
        {"53", "r7+8 [-8]"},           /* push %rbx */
        {"48 83 ec 10", "r7+16 [-8]"}, /* sub $16,%rsp */
        {"89 fb", "r7+32 [-8]"},       /* mov %edi,%ebx */
        {"ff d6", "r7+32 [-8]"},       /* call *%rsi */
        {"01 d8", "r7+32 [-8]"},       /* add %ebx,%eax */
        {"48 83 c4 10", "r7+32 [-8]"}, /* add $16,%rsp */
        {"5b", "r7+16 [-8]"},          /* pop %rbx */
        {"c3", "r7+8 [-8]"},           /* 1: ret */
    };
    CHECK_LISTING(ISA_X86_64, WITH_SYMBOLS, lines);
    CHECK_LISTING(ISA_X86_64, STRIPPED, lines);
}

TEST(shrink_wrapping_and_several_returns)
{
    static const struct line lines[] = {
        FUNCTION,                     /* f */
        {"b40000e0", "r31+0 r30"},    /* cbz x0,1f */
        {"d503233f", "r31+0 r30"},    /* paciasp */
        {"a9be7bfd", "r31+0 r30"},    /* stp x29,x30,[sp,-32]! */
        {"d63f0020", "r31+32 [-24]"}, /* blr x1 */
        {"b4000080", "r31+32 [-24]"}, /* cbz x0,2f */
        {"a8c27bfd", "r31+32 [-24]"}, /* ldp x29,x30,[sp],32 */
        {"d65f0bff", "r31+0 r30"},    /* retaa */
        {"d65f03c0", "r31+0 r30"},    /* 1: ret */
        {"a8c27bfd", "r31+32 [-24]"}, /* 2: ldp x29,x30,[sp],32 */
        {"d50323bf", "r31+0 r30"},    /* autiasp */
        {"d61f0040", "r31+0 r30"},    /* br x2 */
    };
    CHECK_LISTING(ISA_AARCH64, WITH_SYMBOLS, lines);
    CHECK_LISTING(ISA_AARCH64, STRIPPED, lines);
}

TEST(a_call_that_does_not_return_is_not_followed)
{
    static const struct line lines[] = {
        FUNCTION,                    /* f */
        {"b4000040", "r31+0 r30"},   /* cbz x0,2f */
        {"14000006", "r31+0 r30"},   /* b 3f */
        {"a9bf7bfd", "r31+0 r30"},   /* 2: stp x29,x30,[sp,-16]! */
        {"d63f0020", "r31+16 [-8]"}, /* blr x1 */
        {"d503201f"},                /* nop */
        {"d2800020", "r31+0 r30"},   /* 1: mov x0,1 */
        {"d65f03c0", "r31+0 r30"},   /* ret */
        {"b4ffffc1", "r31+0 r30"},   /* 3: cbz x1,1b */
        {"d65f03c0", "r31+0 r30"},   /* ret */
    };
    CHECK_LISTING(ISA_AARCH64, WITH_SYMBOLS, lines);
}

TEST(the_next_function_is_found_after_such_a_call)
{
    static const struct line link[] = {
        FUNCTION,                     /* f */
        {"a9bf7bfd", "r31+0 r30"},    /* stp x29,x30,[sp,-16]! */
        {"d63f0020", "r31+16 [-8]"},  /* blr x1 */
        FUNCTION,                     /* g */
        {"a9bd7bfd", "r31+0 r30"},    /* stp x29,x30,[sp,-48]! */
        {"d63f0020", "r31+48 [-40]"}, /* blr x1 */
        FUNCTION,                     /* h */
        {"91000400", "r31+0 r30"},    /* add x0,x0,1 */
        {"d65f03c0", "r31+0 r30"},    /* ret */
    };
    static const struct line stack[] = {
        FUNCTION,                      /* f */
        {"53", "r7+8 [-8]"},           /* push %rbx */
        {"ff d0", "r7+16 [-8]"},       /* call *%rax */
        FUNCTION,                      /* g */
        {"48 83 ec 18", "r7+8 [-8]"},  /* sub $24,%rsp */
        {"ff d0", "r7+32 [-8]"},       /* call *%rax */
        {"48 83 c4 18", "r7+32 [-8]"}, /* add $24,%rsp */
        {"c3", "r7+8 [-8]"},           /* ret */
    };
    CHECK_LISTING(ISA_AARCH64, STRIPPED, link);
    CHECK_LISTING(ISA_X86_64, STRIPPED, stack);

    CLEANUP(test_binary_free) struct test_binary binary = {ISA_AARCH64};
    listing_build(&binary, STRIPPED, link, COUNT_OF(link));
    struct range function;
    assert_true(code_function_at(binary.code, CODE_ADDRESS + 12, &function));
    assert_int_equal(function.start, CODE_ADDRESS + 8);
    assert_int_equal(function.end, CODE_ADDRESS + 16);
}

TEST(a_jump_table_leads_past_a_call_that_does_not_return)
{
    static const struct line lines[] = {
        FUNCTION,                              /* f */
        {"83 ff 01", "r7+8 [-8]"},             /* cmp $1,%edi */
        {"77 15", "r7+8 [-8]"},                /* ja 3f */
        {"48 8d 15 0f 00 00 00", "r7+8 [-8]"}, /* lea 4f(%rip),%rdx */
        {"48 63 04 ba", "r7+8 [-8]"},          /* movslq (%rdx,%rdi,4),%rax */
        {"48 01 d0", "r7+8 [-8]"},             /* add %rdx,%rax */
        {"ff e0", "r7+8 [-8]"},                /* jmp *%rax */
        {"50", "r7+8 [-8]"},                   /* 1: push %rax */
        {"ff d6", "r7+16 [-8]"},               /* call *%rsi */
        {"31 c0", "r7+8 [-8]"},                /* 2: xor %eax,%eax */
        {"c3", "r7+8 [-8]"},                   /* 3: ret */
        {"fa ff ff ff fd ff ff ff", ""},       /* 4: .long 1b-4b,2b-4b */
    };
    CHECK_LISTING(ISA_X86_64, WITH_SYMBOLS, lines);
}

TEST(a_computed_goto_keeps_the_frame)
{
    static const struct line lines[] = {
        FUNCTION,                   /* f */
        {"53", "r7+8 [-8]"},        /* push %rbx */
        {"ff 27", "r7+16 [-8]"},    /* jmp *(%rdi) */
        {"ff c3", "r7+16 [-8]"},    /* inc %ebx */
        {"ff 67 08", "r7+16 [-8]"}, /* jmp *8(%rdi) */
        {"5b", "r7+16 [-8]"},       /* pop %rbx */
        {"c3", "r7+8 [-8]"},        /* ret */
    };
    CHECK_LISTING(ISA_X86_64, WITH_SYMBOLS, lines);
}

TEST(a_cold_part_has_its_parents_frame)
{
    static const struct line lines[] = {
        FUNCTION,                         /* cold */
        {"31 ff", "r7+48 [-8]"},          /* xor %edi,%edi */
        {"ff d0", "r7+48 [-8]"},          /* call *%rax */
        {"eb 0e", "r7+48 [-8]"},          /* jmp 1f */
        FUNCTION,                         /* caller */
        {"50", "r7+8 [-8]"},              /* push %rax */
        {"e8 02 00 00 00", "r7+16 [-8]"}, /* call f */
        {"58", "r7+16 [-8]"},             /* pop %rax */
        {"c3", "r7+8 [-8]"},              /* ret */
        FUNCTION,                         /* f */
        {"48 83 ec 28", "r7+8 [-8]"},     /* sub $40,%rsp */
        {"78 ec", "r7+48 [-8]"},          /* js cold */
        {"48 83 c4 28", "r7+48 [-8]"},    /* 1: add $40,%rsp */
        {"c3", "r7+8 [-8]"},              /* ret */
    };
    CHECK_LISTING(ISA_X86_64, WITH_SYMBOLS, lines);
    CHECK_LISTING(ISA_X86_64, STRIPPED, lines);
}

TEST(a_realigned_stack_with_alloca)
{
    static const struct line lines[] = {
        FUNCTION,                               /* f */
        {"4c 8d 54 24 08", "r7+8 [-8]"},        /* lea 8(%rsp),%r10 */
        {"48 83 e4 c0", "r7+8 [-8]"},           /* and $-64,%rsp */
        {"41 ff 72 f8", "r10+0 [-8]"},          /* push -8(%r10) */
        {"55", "r10+0 [-8]"},                   /* push %rbp */
        {"48 89 e5", "r10+0 [-8]"},             /* mov %rsp,%rbp */
        {"41 52", "r10+0 [-8]"},                /* push %r10 */
        {"48 29 fc", "r10+0 [-8]"},             /* sub %rdi,%rsp */
        {"ff d6", "r10+0 [-8]", "[r6-8] [-8]"}, /* call *%rsi */
        {"4c 8b 55 f8", "[r6-8] [-8]"},         /* mov -8(%rbp),%r10 */
        {"c9", "r10+0 [-8]"},                   /* leave */
        {"49 8d 62 f8", "r10+0 [-8]"},          /* lea -8(%r10),%rsp */
        {"c3", "r7+8 [-8]"},                    /* ret */
    };
    CHECK_LISTING(ISA_X86_64, WITH_SYMBOLS, lines);
}

TEST(a_loop_that_probes_a_large_frame)
{
    static const struct line lines[] = {
        FUNCTION,                                   /* f */
        {"4c 8d 9c 24 00 80 ff ff", "r7+8 [-8]"},   /* lea -0x8000(%rsp),%r11 */
        {"48 81 ec 00 10 00 00", "r11+32776 [-8]"}, /* 1: sub $0x1000,%rsp */
        {"48 83 0c 24 00", "r11+32776 [-8]"},       /* orq $0,(%rsp) */
        {"4c 39 dc", "r11+32776 [-8]"},             /* cmp %r11,%rsp */
        {"75 ef", "r11+32776 [-8]"},                /* jne 1b */
        {"ff d0", "r7+32776 [-8]"},                 /* call *%rax */
        {"48 81 c4 00 80 00 00", "r7+32776 [-8]"},  /* add $0x8000,%rsp */
        {"c3", "r7+8 [-8]"},                        /* ret */
    };
    CHECK_LISTING(ISA_X86_64, WITH_SYMBOLS, lines);
}

TEST(what_the_code_does_not_settle_is_declined)
{
    static const struct line paths_disagree[] = {
        FUNCTION,      /* f */
        {"74 01", ""}, /* je 1f */
        {"50", ""},    /* push %rax */
        {"ff c0", ""}, /* 1: inc %eax */
        {"c3", ""},    /* ret */
    };
    static const struct line unbalanced[] = {
        FUNCTION,   /* f */
        {"5b", ""}, /* pop %rbx */
        {"c3", ""}, /* ret */
    };
    static const struct line switches_stacks[] = {
        FUNCTION,                  /* f */
        {"48 89 fc", "r7+8 [-8]"}, /* mov %rdi,%rsp */
        {"c3", ""},                /* ret */
    };
    static const struct line loses_link[] = {
        FUNCTION,                  /* f */
        {"b4000060", "r31+0 r30"}, /* cbz x0,1f */
        {"aa0103fe", "r31+0 r30"}, /* mov x30,x1 */
        {"d61f0040", ""},          /* br x2 */
        {"d65f03c0", "r31+0 r30"}, /* 1: ret */
    };
    CHECK_LISTING(ISA_X86_64, WITH_SYMBOLS, paths_disagree);
    CHECK_LISTING(ISA_X86_64, WITH_SYMBOLS, unbalanced);
    CHECK_LISTING(ISA_X86_64, WITH_SYMBOLS, switches_stacks);
    CHECK_LISTING(ISA_AARCH64, WITH_SYMBOLS, loses_link);
}

TEST(the_entry_point_and_a_new_thread_are_outermost)
{
    static const struct line lines[] = {
        FUNCTION,                               /* start */
        {"d280001e", "outermost"},              /* mov x30,0 */
        {"94000005", "outermost"},              /* bl clone */
        {"d4200000", "outermost"},              /* brk 0 */
        {"d503201f d503201f d503201f"},         /* nop; nop; nop */
        FUNCTION,                               /* clone */
        {"d4000001", "r31+0 r30"},              /* svc 0 */
        {"b4000040", "r31+0 r30"},              /* cbz x0,1f */
        {"d65f03c0", "r31+0 r30"},              /* ret */
        {"d63f0140", "r31+0 r30", "outermost"}, /* 1: blr x10 */
        {"d4200000"},                           /* brk 0 */
    };
    listing_check((struct test_binary){ISA_AARCH64, .entry = CODE_ADDRESS}, WITH_SYMBOLS, lines,
                  COUNT_OF(lines));
}

TEST(answers_do_not_depend_on_the_order_of_questions)
{
    enum {
        SIZE = 600
    };
    uint64_t seed = 1;
    unsigned answered = 0;
    for (unsigned round = 0; round < 10 * ISA_COUNT; round++) {
        CLEANUP(test_binary_free) struct test_binary up = {round % ISA_COUNT}, down = up;
        for (unsigned i = 0; i < SIZE; i++)
            VECTOR_PUSH(&up.text, random_below(&seed, 256));
        test_binary_add_bytes(&down, (struct bytes){up.text.items, SIZE});
        test_binary_open(&up);
        test_binary_open(&down);
        static struct rule_text first[SIZE];
        for (unsigned i = 0; i < SIZE; i++)
            first[i] = describe_analysis(&up, CODE_ADDRESS + i, false);
        for (unsigned i = SIZE; i--; answered += !!*first[i].text)
            assert_string_equal(describe_analysis(&down, CODE_ADDRESS + i, false).text,
                                first[i].text);
    }
    assert_true(answered > 0);
}

TEST(generated_code_needs_no_file)
{
    static const uint8_t bytes[] = {
        0x53,                         /* push %rbx */
        0x48, 0x83, 0xec, 0x20,       /* sub $32,%rsp */
        0xe8, 0x00, 0x00, 0x10, 0x00, /* call, into the runtime */
        0x48, 0x83, 0xc4, 0x20,       /* add $32,%rsp */
        0x5b,                         /* pop %rbx */
        0xc3,                         /* ret */
    };
    const uint64_t start = 0x7f0000001000;
    struct code *code = code_create_from_bytes(arch_of_isa(ISA_X86_64), false, start,
                                               (struct bytes){bytes, sizeof bytes});
    struct unwind_rule rule;
    assert_true(code_analyze(code, start + 1, false, &rule));
    assert_string_equal(describe_rule(&rule).text, "r7+16 [-8]");
    assert_int_equal(code_call_before(code, start + 10).kind, CALL_INDIRECT);
    assert_true(code_analyze(code, start + 10, true, &rule));
    assert_string_equal(describe_rule(&rule).text, "r7+48 [-8]");
    assert_false(code_analyze(code, start + sizeof bytes, false, &rule));
    assert_false(code_analyze(code, start - 1, false, &rule));
    code_destroy(code);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_worked_example_of_the_manual),
        cmocka_unit_test(generated_code_needs_no_file),
        cmocka_unit_test(shrink_wrapping_and_several_returns),
        cmocka_unit_test(a_call_that_does_not_return_is_not_followed),
        cmocka_unit_test(the_next_function_is_found_after_such_a_call),
        cmocka_unit_test(a_jump_table_leads_past_a_call_that_does_not_return),
        cmocka_unit_test(a_computed_goto_keeps_the_frame),
        cmocka_unit_test(a_cold_part_has_its_parents_frame),
        cmocka_unit_test(a_realigned_stack_with_alloca),
        cmocka_unit_test(a_loop_that_probes_a_large_frame),
        cmocka_unit_test(what_the_code_does_not_settle_is_declined),
        cmocka_unit_test(the_entry_point_and_a_new_thread_are_outermost),
        cmocka_unit_test(answers_do_not_depend_on_the_order_of_questions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
