#include "tests/support/listing.h"
#include "tests/support/unit.h"

TEST(a_save_in_a_delay_slot_counts_during_the_call)
{
    static const struct line lines[] = {
        FUNCTION,                                            /* f */
        {"10800008 00000000", "r29+0 r31"},                  /* beqz $4,1f; nop */
        {"27bdffe0", "r29+0 r31"},                           /* addiu $29,$29,-32 */
        {"afbf001c", "r29+32 r31"},                          /* sw $31,28($29) */
        {"04110006 27bdfff8", "r29+32 [-4]", "r29+40 [-4]"}, /* bal g; addiu $29,$29,-8 */
        {"8fbf0024", "r29+40 [-4]"},                         /* lw $31,36($29) */
        {"03e00008 27bd0028", "r29+40 [-4]"},                /* jr $31; addiu $29,$29,40 */
        {"03e00008 00000000", "r29+0 r31"},                  /* 1: jr $31; nop */
        FUNCTION,                                            /* g */
        {"03e00008 00000000", "r29+0 r31"},                  /* jr $31; nop */
    };
    for (int big_endian = 0; big_endian < 2; big_endian++)
        for (int symbols = WITH_SYMBOLS; symbols <= STRIPPED; symbols++)
            listing_check((struct test_binary){ISA_MIPS32, big_endian}, symbols, lines,
                          COUNT_OF(lines));
}

TEST(a_likely_branch_skips_its_slot)
{
    static const struct line lines[] = {
        FUNCTION,                            /* f */
        {"27bdfff0", "r29+0 r31"},           /* addiu $29,$29,-16 */
        {"50850002 27bd0010", "r29+16 r31"}, /* .set mips2; beql $4,$5,1f; addiu $29,$29,16 */
        {"27bd0010", "r29+16 r31"},          /* addiu $29,$29,16 */
        {"03e00008 00000000", "r29+0 r31"},  /* 1: jr $31; nop */
    };
    CHECK_LISTING(ISA_MIPS32, WITH_SYMBOLS, lines);
}

TEST(a_large_frame_and_alloca)
{
    static const struct line lines[] = {
        FUNCTION,                                /* f */
        {"67bd8010", "r29+0 r31"},               /* daddiu $29,$29,-32752 */
        {"ffbf7fe8", "r29+32752 r31"},           /* sd $31,32744($29) */
        {"ffbe7fe0", "r29+32752 [-8]"},          /* sd $30,32736($29) */
        {"3c030001 34630010", "r29+32752 [-8]"}, /* lui $3,1; ori $3,$3,16 */
        {"03a3e82f", "r29+32752 [-8]"},          /* dsubu $29,$29,$3 */
        {"03a0f025", "r29+98304 [-8]"},          /* move $30,$29 */
        {"03a4e82f", "r29+98304 [-8]"},          /* dsubu $29,$29,$4 */
        {"0320f809 00000000", "r30+98304 [-8]"}, /* jalr $25; nop */
        {"3c080001 35080010", "r30+98304 [-8]"}, /* lui $8,1; ori $8,$8,16 */
        {"03c8e82d", "r30+98304 [-8]"},          /* daddu $29,$30,$8 */
        {"dfbf7fe8", "r29+32752 [-8]"},          /* ld $31,32744($29) */
        {"03e00008 67bd7ff0", "r29+32752 [-8]"}, /* jr $31; daddiu $29,$29,32752 */
    };
    CHECK_LISTING(ISA_MIPS64, WITH_SYMBOLS, lines);
}

TEST(a_call_through_t9_has_a_target)
{
    static const struct line lines[] = {
        FUNCTION,                             /* f */
        {"27bdffe0", "r29+0 r31"},            /* addiu $29,$29,-32 */
        {"afbf001c", "r29+32 r31"},           /* sw $31,28($29) */
        {"27390028", "r29+32 [-4]"},          /* addiu $25,$25,g-f */
        {"0320f809 0000c825", "r29+32 [-4]"}, /* jalr $25; move $25,$0 */
        {"0320f809 00000000", "r29+32 [-4]"}, /* jalr $25; nop */
        {"8fbf001c", "r29+32 [-4]"},          /* lw $31,28($29) */
        {"03e00008 27bd0020", "r29+32 [-4]"}, /* jr $31; addiu $29,$29,32 */
        FUNCTION,                             /* g */
        {"03e00008 00000000", "r29+0 r31"},   /* jr $31; nop */
    };
    CLEANUP(test_binary_free) struct test_binary binary = {ISA_MIPS32};
    listing_build(&binary, WITH_SYMBOLS, lines, COUNT_OF(lines));
    struct call call = code_call_before(binary.code, CODE_ADDRESS + 20);
    assert_int_equal(call.kind, CALL_DIRECT);
    assert_int_equal(call.target, binary.functions.items[1].start);
    assert_int_equal(code_call_before(binary.code, CODE_ADDRESS + 28).kind, CALL_INDIRECT);
    assert_int_equal(code_call_before(binary.code, CODE_ADDRESS + 24).kind, CALL_NONE);
}

TEST(the_lazy_resolver_returns_to_t7)
{
    static const struct line lines[] = {
        FUNCTION,                             /* lazy_resolver */
        {"27bdffd8", "r29+0 r15"},            /* addiu $29,$29,-40 */
        {"afaf0024", "r29+40 r15"},           /* sw $15,36($29) */
        {"04110005 00000000", "r29+40 [-4]"}, /* bal g; nop */
        {"8fbf0024", "r29+40 [-4]"},          /* lw $31,36($29) */
        {"27bd0028", "r29+40 [-4]"},          /* addiu $29,$29,40 */
        {"00400008 00000000", "r29+0 r31"},   /* jr $2; nop */
        FUNCTION,                             /* g */
        {"03e00008 00000000", "r29+0 r31"},   /* jr $31; nop */
    };
    CHECK_LISTING(ISA_MIPS32, STRIPPED, lines);
}

TEST(a_function_of_many_instructions)
{
    CLEANUP(test_binary_free) struct test_binary binary = {ISA_MIPS32};
    test_binary_add(&binary, "27bdffe0 afbf001c"); /* addiu sp,sp,-32; sw ra,28(sp) */
    for (int i = 0; i < 10000; i++)                /* Call something, unless v0 is zero. */
        test_binary_add(&binary, "10400003 00000000 0320f809 00000000");
    uint64_t last = test_binary_add(&binary, "8fbf001c 03e00008 27bd0020");
    test_binary_open(&binary);
    assert_string_equal(describe_analysis(&binary, last, true).text, "r29+32 [-4]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_save_in_a_delay_slot_counts_during_the_call),
        cmocka_unit_test(a_likely_branch_skips_its_slot),
        cmocka_unit_test(a_large_frame_and_alloca),
        cmocka_unit_test(a_call_through_t9_has_a_target),
        cmocka_unit_test(the_lazy_resolver_returns_to_t7),
        cmocka_unit_test(a_function_of_many_instructions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
