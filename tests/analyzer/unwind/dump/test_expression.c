#include <dwarf.h>

#include "analyzer/unwind/dump/expression.h"
#include "tests/support/unit.h"

enum {
    SP = 0x1000,
    CFA = 0x2000
};

#define OPS(...) ((struct bytes){(const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})})
#define MINUS(number) DW_OP_const1s, 256 - (number)

static enum step_status run(enum isa isa, struct bytes operations, uint64_t *result)
{
    uint8_t bytes[128] = {0xff, operations.size};
    memcpy(bytes + 2, operations.data, operations.size);
    struct stack_dump dump = {arch_of_isa(isa), isa == ISA_S390X, SP, OPS(1, 2, 3, 4, 5, 6, 7, 8)};
    struct registers registers = {0};
    register_set(&registers, dump.arch->sp_slot, SP);
    register_set(&registers, SLOT_PC, 0x40102b);
    return expression_run((struct bytes){bytes, 2 + operations.size}, 1, &dump, &registers,
                          &(uint64_t){CFA}, result);
}

#define assert_gives(isa, expected, ...)                                 \
    do {                                                                 \
        uint64_t result_;                                                \
        assert_int_equal(run(isa, OPS(__VA_ARGS__), &result_), STEP_OK); \
        assert_int_equal(result_, expected);                             \
    } while (0)

#define assert_fails(status, ...) \
    assert_int_equal(run(ISA_X86_64, OPS(__VA_ARGS__), &(uint64_t){0}), status)

TEST(binary_operations_are_signed_where_dwarf_says_so)
{
    /* Of -7 and 2. */
    const int64_t cases[][2] = {
        {DW_OP_and, 0},    {DW_OP_or, -5},   {DW_OP_xor, -5}, {DW_OP_plus, -5},
        {DW_OP_minus, -9}, {DW_OP_mul, -14}, {DW_OP_div, -3}, {DW_OP_mod, 1},
        {DW_OP_shl, -28},  {DW_OP_shra, -2}, {DW_OP_eq, 0},   {DW_OP_ne, 1},
        {DW_OP_lt, 1},     {DW_OP_le, 1},    {DW_OP_gt, 0},   {DW_OP_ge, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_gives(ISA_X86_64, cases[i][1], MINUS(7), DW_OP_lit2, cases[i][0]);
        assert_gives(ISA_I386, (uint32_t)cases[i][1], MINUS(7), DW_OP_lit2, cases[i][0]);
    }
    assert_gives(ISA_I386, 1, MINUS(7), DW_OP_lit31, DW_OP_shr);
    assert_gives(ISA_X86_64, 0, DW_OP_lit1, DW_OP_const1u, 64, DW_OP_shl);
    assert_gives(ISA_X86_64, INT64_MIN, DW_OP_lit1, DW_OP_const1u, 63, DW_OP_shl, MINUS(1),
                 DW_OP_div);
}

TEST(constants_and_unary_operations)
{
    assert_gives(ISA_X86_64, 0xfffe, DW_OP_const2u, 0xfe, 0xff);
    assert_gives(ISA_X86_64, -2, DW_OP_const2s, 0xfe, 0xff);
    assert_gives(ISA_S390X, -2, DW_OP_const4s, 0xff, 0xff, 0xff, 0xfe);
    assert_gives(ISA_S390X, 258, DW_OP_const8u, 0, 0, 0, 0, 0, 0, 1, 2);
    assert_gives(ISA_X86_64, 128, DW_OP_constu, 0x80, 1);
    assert_gives(ISA_I386, 2, DW_OP_consts, 0x7e, DW_OP_abs);
    assert_gives(ISA_X86_64, 4, DW_OP_lit5, DW_OP_neg, DW_OP_not, DW_OP_nop);
    assert_gives(ISA_X86_64, CFA + 3, DW_OP_plus_uconst, 3);
}

TEST(the_stack_can_be_rearranged)
{
#define THREE DW_OP_lit1, DW_OP_lit2, DW_OP_lit3
    assert_gives(ISA_X86_64, 6, THREE, DW_OP_dup, DW_OP_plus);
    assert_gives(ISA_X86_64, 2, THREE, DW_OP_over);
    assert_gives(ISA_X86_64, CFA, THREE, DW_OP_pick, 3);
    assert_gives(ISA_X86_64, 1, THREE, DW_OP_swap, DW_OP_minus);
    assert_gives(ISA_X86_64, 2, THREE, DW_OP_rot);
    assert_gives(ISA_X86_64, 3, THREE, DW_OP_rot, DW_OP_drop, DW_OP_drop);
}

TEST(branches_go_both_ways)
{
    assert_gives(ISA_X86_64, CFA, DW_OP_skip, 1, 0, DW_OP_lit1);
    /* Counts down from 5, and adds 2 to the CFA each time. */
    assert_gives(ISA_X86_64, CFA + 10, DW_OP_lit5, DW_OP_swap, DW_OP_plus_uconst, 2, DW_OP_swap,
                 DW_OP_lit1, DW_OP_minus, DW_OP_dup, DW_OP_bra, 0xf6, 0xff, DW_OP_drop);
}

TEST(memory_is_the_dump_in_its_byte_order)
{
    assert_gives(ISA_X86_64, 0x0807060504030201, DW_OP_breg7, 0, DW_OP_deref);
    assert_gives(ISA_I386, 0x08070605, DW_OP_bregx, 4, 4, DW_OP_deref);
    assert_gives(ISA_S390X, 0x0203, DW_OP_breg15, 1, DW_OP_deref_size, 2);
    assert_fails(STEP_ABOVE_DUMP, DW_OP_breg7, 1, DW_OP_deref);
    assert_fails(STEP_BELOW_DUMP, DW_OP_breg7, 0x7f, DW_OP_deref);
}

TEST(the_linkers_rule_for_a_plt_reads_the_program_counter)
{
    assert_gives(ISA_X86_64, SP + 16, DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and,
                 DW_OP_lit11, DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus);
    assert_gives(ISA_I386, SP + 8, DW_OP_breg4, 4, DW_OP_breg8, 0, DW_OP_lit15, DW_OP_and,
                 DW_OP_lit11, DW_OP_ge, DW_OP_lit2, DW_OP_shl, DW_OP_plus);
}

TEST(nonsense_fails)
{
    assert_fails(STEP_UNKNOWN, DW_OP_breg3, 0);
    assert_fails(STEP_UNKNOWN, DW_OP_bregx, 99, 0);
    assert_fails(STEP_UNKNOWN, DW_OP_lit0, DW_OP_div);
    assert_fails(STEP_UNKNOWN, DW_OP_lit0, DW_OP_mod);
    assert_fails(STEP_UNKNOWN, DW_OP_drop);
    assert_fails(STEP_UNKNOWN, DW_OP_swap);
    assert_fails(STEP_UNKNOWN, DW_OP_const4u, 1);
    assert_fails(STEP_UNKNOWN, DW_OP_lit1, DW_OP_call_frame_cfa);
    assert_fails(STEP_UNKNOWN, DW_OP_skip, 1, 0);
    assert_fails(STEP_UNKNOWN, DW_OP_skip, 0xfc, 0xff);
    assert_fails(STEP_UNKNOWN, DW_OP_skip, 0xfd, 0xff);
    assert_fails(STEP_UNKNOWN, DW_OP_dup, DW_OP_skip, 0xfc, 0xff);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binary_operations_are_signed_where_dwarf_says_so),
        cmocka_unit_test(constants_and_unary_operations),
        cmocka_unit_test(the_stack_can_be_rearranged),
        cmocka_unit_test(branches_go_both_ways),
        cmocka_unit_test(memory_is_the_dump_in_its_byte_order),
        cmocka_unit_test(the_linkers_rule_for_a_plt_reads_the_program_counter),
        cmocka_unit_test(nonsense_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
