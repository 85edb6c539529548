/* The ways of the other instruction sets. */
#include "analyzer/code/isa/decoder.h"
#include "analyzer/code/isa/x86_encoding.h"
#include "tests/support/listing.h"
#include "tests/support/unit.h"

TEST(thumb_with_a_table_and_a_conditional_return)
{
    static const struct line lines[] = {
        FUNCTION,                     /* f */
        {"b510", "r13+0 r14"},        /* push {r4,lr} */
        {"ed2d 8b02", "r13+8 [-4]"},  /* vpush {d8} */
        {"2801", "r13+16 [-4]"},      /* cmp r0,#1 */
        {"d803", "r13+16 [-4]"},      /* bhi 2f */
        {"e8df f000", "r13+16 [-4]"}, /* tbb [pc,r0] */
        {"0201", ""},                 /* 3: .byte (1f-3b)/2,(2f-3b)/2 */
        {"4798", "r13+16 [-4]"},      /* 1: blx r3 */
        {"ecbd 8b02", "r13+16 [-4]"}, /* 2: vpop {d8} */
        {"bf08", "r13+8 [-4]"},       /* it eq */
        {"bd10", "r13+8 [-4]"},       /* popeq {r4,pc} */
        {"e8bd 4010", "r13+8 [-4]"},  /* pop {r4,lr} */
        {"4710", "r13+0 r14"},        /* bx r2 */
    };
    CHECK_LISTING(ISA_ARM, WITH_SYMBOLS, lines);
}

TEST(arm_between_conditional_pops_is_declined)
{
    static const struct line lines[] = {
        FUNCTION,                      /* f */
        {"e92d4010", "r13+0 r14"},     /* push {r4,lr} */
        {"e24ddb01", "r13+8 [-4]"},    /* sub sp,sp,#1024 */
        {"e12fff33", "r13+1032 [-4]"}, /* blx r3 */
        {"e3500000", "r13+1032 [-4]"}, /* cmp r0,#0 */
        {"028ddb01", "r13+1032 [-4]"}, /* addeq sp,sp,#1024 */
        {"08bd8010", ""},              /* popeq {r4,pc} */
        {"e28ddb01", "r13+1032 [-4]"}, /* add sp,sp,#1024 */
        {"e8bd8010", "r13+8 [-4]"},    /* pop {r4,pc} */
    };
    CHECK_LISTING(ISA_ARM, STRIPPED, lines);
}

TEST(the_arm_lazy_resolver_starts_with_lr_pushed)
{
    static const struct line lines[] = {
        FUNCTION,                    /* lazy_resolver */
        {"e92d001f", "r13+4 [-4]"},  /* push {r0-r4} */
        {"e1a00001", "r13+24 [-4]"}, /* mov r0,r1 */
        {"e12fff33", "r13+24 [-4]"}, /* blx r3 */
        {"e1a0c000", "r13+24 [-4]"}, /* mov ip,r0 */
        {"e8bd401f", "r13+24 [-4]"}, /* pop {r0-r4,lr} */
        {"e12fff1c", "r13+0 r14"},   /* bx ip */
    };
    CHECK_LISTING(ISA_ARM, STRIPPED, lines);
}

TEST(i386_with_a_thunk_and_a_callee_that_pops)
{
    static const struct line lines[] = {
        FUNCTION,                         /* f */
        {"53", "r4+4 [-4]"},              /* push %ebx */
        {"e8 0b 00 00 00", "r4+8 [-4]"},  /* call thunk */
        {"50", "r4+8 [-4]"},              /* push %eax */
        {"e8 02 00 00 00", "r4+12 [-4]"}, /* call g */
        {"5b", "r4+8 [-4]"},              /* pop %ebx */
        {"c3", "r4+4 [-4]"},              /* ret */
        FUNCTION,                         /* g */
        {"c2 04 00", "r4+4 [-4]"},        /* ret $4 */
        FUNCTION,                         /* thunk */
        {"8b 1c 24", "r4+4 [-4]"},        /* mov (%esp),%ebx */
        {"c3", "r4+4 [-4]"},              /* ret */
    };
    CHECK_LISTING(ISA_I386, WITH_SYMBOLS, lines);
}

TEST(powerpc_with_a_save_routine_and_a_back_chain)
{
    static const struct line lines[] = {
        FUNCTION,                                   /* f */
        {"7c0802a6", "r1+0 r32"},                   /* mflr 0 */
        {"4800001d", "r1+0 r32", "r1+0 r0"},        /* bl save */
        {"f821ffd1", "r1+0 [16]"},                  /* stdu 1,-48(1) */
        {"e9210000", "r1+48 [16]"},                 /* ld 9,0(1) */
        {"7d21196a", "r1+48 [16]"},                 /* stdux 9,1,3 */
        {"4e800421", "[r1+0] [16]"},                /* bctrl */
        {"e8210000", "[r1+0] [16]"},                /* ld 1,0(1) */
        {"48000010", "r1+0 [16]"},                  /* b restore */
        FUNCTION,                                   /* save */
        {"fbe1fff8 f8010010 4e800020", "r1+0 r32"}, /* std 31,-8(1); std 0,16(1); blr */
        FUNCTION,                                   /* restore */
        {"e8010010", "r1+0 [16]"},                  /* ld 0,16(1) */
        {"ebe1fff8", "r1+0 r0"},                    /* ld 31,-8(1) */
        {"7c0803a6", "r1+0 r0"},                    /* mtlr 0 */
        {"4e800020", "r1+0 r32"},                   /* blr */
    };
    CHECK_LISTING(ISA_PPC64, WITH_SYMBOLS, lines);
}

TEST(s390x_with_registers_in_memory_and_in_floating_point_ones)
{
    static const struct line lines[] = {
        FUNCTION,                            /* f */
        {"ebef f070 0024", "r15+160 r14"},   /* stmg %r14,%r15,112(%r15) */
        {"e3f0 ff58 ff71", "r15+160 [-48]"}, /* lay %r15,-168(%r15) */
        {"c0e5 0000 0007", "r15+328 [-48]"}, /* brasl %r14,g */
        {"ebef f118 0004", "r15+328 [-48]"}, /* lmg %r14,%r15,280(%r15) */
        {"07fe", "r15+160 [-48]"},           /* br %r14 */
        FUNCTION,                            /* g */
        {"b3c1 002e", "r15+160 r14"},        /* ldgr %f2,%r14 */
        {"a7e9 0000", "r15+160 r14"},        /* lghi %r14,0 */
        {"b3cd 00e2", "r15+160 r17"},        /* lgdr %r14,%f2 */
        {"07fe", "r15+160 r14"},             /* br %r14 */
    };
    listing_check((struct test_binary){ISA_S390X, true}, WITH_SYMBOLS, lines, COUNT_OF(lines));
}

TEST(riscv_with_a_save_routine_and_a_far_call)
{
    static const struct line lines[] = {
        FUNCTION,                             /* f */
        {"016002ef", "r2+0 r1"},              /* .option norvc; jal t0,save; .option rvc */
        {"7141", "r2+16 [-8]"},               /* c.addi16sp sp,-496 */
        {"00000097 ffa080e7", "r2+512 [-8]"}, /* call f */
        {"617d", "r2+512 [-8]"},              /* c.addi16sp sp,496 */
        {"60a2", "r2+16 [-8]"},               /* c.ldsp ra,8(sp) */
        {"0141", "r2+16 [-8]"},               /* c.addi sp,16 */
        {"8082", "r2+0 r1"},                  /* c.jr ra */
        FUNCTION,                             /* save */
        {"1141"},                             /* c.addi sp,-16 */
        {"e406"},                             /* c.sdsp ra,8(sp) */
        {"8282"},                             /* c.jr t0 */
    };
    CHECK_LISTING(ISA_RISCV64, WITH_SYMBOLS, lines);
}

static struct machine_code text_of(const struct test_binary *binary)
{
    return machine_code_of_bytes(arch_of_isa(binary->isa), binary->big_endian, CODE_ADDRESS,
                                 (struct bytes){binary->text.items, binary->text.count});
}

TEST(x86_lengths)
{
    static const struct line lines[] = {
        FUNCTION,                          /* f */
        {"49 b9 88 77 66 55 44 33 22 11"}, /* movabs $0x1122334455667788,%r9 */
        {"a1 88 77 66 55 44 33 22 11"},    /* movabs 0x1122334455667788,%eax */
        {"66 f7 44 58 10 34 12"},          /* testw $0x1234,0x10(%rax,%rbx,2) */
        {"f0 49 0f c7 8c 24 44 33 22 11"}, /* lock cmpxchg16b 0x11223344(%r12) */
        {"66 48 0f 3a 16 e0 01"},          /* pextrq $1,%xmm4,%rax */
        {"c5 f8 77"},                      /* vzeroupper */
        {"c5 fd 70 25 40 00 00 00 01"},    /* vpshufd $1,0x40(%rip),%ymm4 */
        {"62 f3 75 48 25 64 24 01 96"},    /* vpternlogd $0x96,0x40(%rsp),%zmm1,%zmm4 */
        {"c8 10 00 00"},                   /* enter $16,$0 */
    };
    CLEANUP(test_binary_free) struct test_binary binary = {ISA_X86_64}, walked = binary;
    listing_build(&binary, STRIPPED, lines, COUNT_OF(lines));
    struct machine_code text = text_of(&binary);
    struct decoder decoder = decoder_at(&text, CODE_ADDRESS, false);
    for (size_t i = 1; i < COUNT_OF(lines); i++) {
        struct instruction instruction;
        decoder_next(&decoder, &instruction);
        test_binary_add(&walked, lines[i].code);
        assert_int_equal(instruction_end(&instruction), test_binary_end(&walked));
    }
}

TEST(a_plain_run_is_what_the_decoder_steps_over)
{
    CLEANUP(test_binary_free) struct test_binary binary = {ISA_X86_64};
    uint64_t seed = 2, stepped = 0;
    for (unsigned i = 0; i < 100000; i++)
        VECTOR_PUSH(&binary.text, random_below(&seed, 8) ? random_below(&seed, 256) : 0x0f);
    test_binary_open(&binary);
    struct machine_code text = text_of(&binary);
    for (uint64_t at = CODE_ADDRESS; at < test_binary_end(&binary); at++) {
        struct decoder decoder = decoder_at(&text, at, false);
        uint64_t end = at + x86_plain_run(decoder.code);
        for (struct instruction instruction; decoder.address < end; stepped++) {
            decoder_next(&decoder, &instruction);
            assert_int_equal(instruction.flow, FLOW_NEXT);
        }
        assert_int_equal(decoder.address, end);
    }
    assert_true(stepped > 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thumb_with_a_table_and_a_conditional_return),
        cmocka_unit_test(arm_between_conditional_pops_is_declined),
        cmocka_unit_test(the_arm_lazy_resolver_starts_with_lr_pushed),
        cmocka_unit_test(i386_with_a_thunk_and_a_callee_that_pops),
        cmocka_unit_test(powerpc_with_a_save_routine_and_a_back_chain),
        cmocka_unit_test(s390x_with_registers_in_memory_and_in_floating_point_ones),
        cmocka_unit_test(riscv_with_a_save_routine_and_a_far_call),
        cmocka_unit_test(x86_lengths),
        cmocka_unit_test(a_plain_run_is_what_the_decoder_steps_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
