/* What compilers rarely write, so that the comparison with libdw does not meet it. */
#include <dwarf.h>

#include "analyzer/unwind/rules/cfi_rule.h"
#include "analyzer/unwind/rules/frame_record.h"
#include "tests/support/unit.h"

#define BYTES(...) \
    ((struct bytes){(const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})})

enum {
    START = 0x100,
    LENGTH = 0x40,
    RBX = 3,
    RBP = 6,
    RSP = 7,
    RETURN = 16,
};

struct function {
    uint8_t bytes[128];
    struct cfi_section section;
    struct cfi_entry entry;
    struct cfi_rows rows;
};

/* A function of x86-64's. */
static void describe(struct function *function, struct bytes instructions)
{
    static const uint8_t initial[] = {DW_CFA_def_cfa, RSP, 8, DW_CFA_offset | RETURN, 1};
    memcpy(function->bytes, instructions.data, instructions.size);
    function->section =
        (struct cfi_section){.frames = {function->bytes, instructions.size}, .word_size = 8};
    function->entry = (struct cfi_entry){
        .section = &function->section,
        .range = {START, START + LENGTH},
        .initial_instructions = {initial, sizeof initial},
        .instructions = function->section.frames,
        .code_alignment = 1,
        .data_alignment = -8,
        .return_column = RETURN,
        .pointer_encoding = DW_EH_PE_udata2,
    };
}

static bool has_rule(struct function *function, uint64_t offset, struct unwind_rule *rule)
{
    return cfi_rule_at(arch_of_isa(ISA_X86_64), &function->entry, START + offset, rule);
}

static struct unwind_rule rule_at(struct function *function, uint64_t offset)
{
    struct unwind_rule rule;
    assert_true(has_rule(function, offset, &rule));
    return rule;
}

TEST(each_way_to_advance_starts_a_row)
{
    struct function function;
    describe(&function, BYTES(DW_CFA_advance_loc | 1, DW_CFA_advance_loc, DW_CFA_advance_loc1, 2,
                              DW_CFA_advance_loc2, 3, 0, DW_CFA_advance_loc4, 4, 0, 0, 0,
                              DW_CFA_MIPS_advance_loc8, 5, 0, 0, 0, 0, 0, 0, 0, DW_CFA_set_loc,
                              0x30, 1, DW_CFA_advance_loc1, 200));
    function.entry.code_alignment = 2;
    const uint64_t ends[] = {2, 6, 12, 20, 30, 0x30, LENGTH};
    cfi_rows_begin(&function.rows, &function.entry);
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        assert_true(cfi_rows_next(&function.rows));
        assert_int_equal(function.rows.row.range.end, START + ends[i]);
    }
    assert_false(cfi_rows_next(&function.rows));
}

TEST(offsets_are_signed_and_scaled)
{
    struct function function;
    describe(&function, BYTES(DW_CFA_def_cfa_sf, RBP, 0x7e, DW_CFA_offset_extended_sf, RBX, 0x7f,
                              DW_CFA_GNU_negative_offset_extended, 12, 2, DW_CFA_val_offset_sf, 13,
                              3, DW_CFA_GNU_args_size, 9, DW_CFA_offset_extended, 100, 1));
    struct unwind_rule rule = rule_at(&function, 0);
    assert_true(rule.cfa.base == RBP && rule.cfa.offset == 16 && rule.count == 4);
    assert_int_equal(rule_saved(&rule, RBX)->offset, 8);
    assert_int_equal(rule_saved(&rule, 12)->offset, 16);
    assert_true(rule_saved(&rule, 13)->kind == VALUE_CFA && rule_saved(&rule, 13)->offset == -24);
}

TEST(restoring_goes_back_to_the_common_entry_or_to_the_remembered_row)
{
    struct function function;
    describe(&function,
             BYTES(DW_CFA_def_cfa_offset, 32, DW_CFA_offset | RBX, 2, DW_CFA_offset | RETURN, 3,
                   DW_CFA_remember_state, DW_CFA_def_cfa_offset, 8, DW_CFA_restore | RBX,
                   DW_CFA_restore_extended, RETURN, DW_CFA_advance_loc | 1, DW_CFA_restore_state));
    struct unwind_rule first = rule_at(&function, 0), second = rule_at(&function, 1);
    assert_true(first.cfa.offset == 8 && first.count == 1 && first.saved[0].offset == -8);
    assert_true(second.cfa.offset == 32 && second.count == 2);
    assert_int_equal(rule_saved(&second, RETURN)->offset, -24);
}

TEST(simple_expressions_need_no_interpreter)
{
    struct function function;
    describe(&function, BYTES(DW_CFA_def_cfa_expression, 3, DW_OP_breg6, 0x78, DW_OP_deref,
                              DW_CFA_expression, RBP, 2, DW_OP_breg6, 0, DW_CFA_advance_loc | 1,
                              DW_CFA_expression, RBX, 3, DW_OP_breg6, 0, DW_OP_deref));
    struct unwind_rule rule = rule_at(&function, 0);
    assert_true(rule.cfa.kind == VALUE_AT_REGISTER && rule.cfa.base == RBP &&
                rule.cfa.offset == -8);
    assert_int_equal(rule.expressions.size, 0);
    assert_int_equal(frame_record_state(arch_of_isa(ISA_X86_64), &rule), RECORD_PRESENT);
    rule = rule_at(&function, 1);
    assert_true(rule_saved(&rule, RBX)->kind == VALUE_AT_EXPRESSION && rule.expressions.size);
}

TEST(recent_opcodes_are_read_with_their_operands)
{
    enum {
        SET_RA_STATE = 0x2b,
        DEF_ASPACE_CFA = 0x30,
        DEF_ASPACE_CFA_SF = 0x31
    };
    const struct bytes programs[] = {
        BYTES(SET_RA_STATE, 2, 0x7c, DW_CFA_def_cfa, RBP, 16),
        BYTES(DEF_ASPACE_CFA, RBP, 16, 1),
        BYTES(DEF_ASPACE_CFA_SF, RBP, 0x7e, 1),
    };
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        struct function function;
        describe(&function, programs[i]);
        struct unwind_rule rule = rule_at(&function, 0);
        assert_true(rule.cfa.base == RBP && rule.cfa.offset == 16);
    }
}

TEST(the_rows_before_damage_are_kept)
{
#define REMEMBER_3 DW_CFA_remember_state, DW_CFA_remember_state, DW_CFA_remember_state
    const struct bytes programs[] = {
        BYTES(DW_CFA_advance_loc | 1, 0x3f, 0),
        BYTES(DW_CFA_advance_loc | 1, DW_CFA_restore_state),
        BYTES(DW_CFA_advance_loc | 1, REMEMBER_3, REMEMBER_3, REMEMBER_3),
        BYTES(DW_CFA_advance_loc | 1, DW_CFA_def_cfa, RSP),
        BYTES(DW_CFA_advance_loc | 1, DW_CFA_def_cfa_expression, 9, DW_OP_lit0),
        BYTES(DW_CFA_advance_loc | 1, DW_CFA_set_loc, 0, 1),
        BYTES(DW_CFA_advance_loc | 1, DW_CFA_def_cfa_register, 50),
        BYTES(DW_CFA_advance_loc | 1, DW_CFA_def_cfa_offset, 0x88, 0x80, 0x80, 0x80, 0x10),
    };
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        struct function function;
        struct unwind_rule rule;
        describe(&function, programs[i]);
        assert_true(has_rule(&function, 0, &rule));
        assert_false(has_rule(&function, 1, &rule));
    }
}

TEST(a_frame_of_gos_has_a_record_that_its_table_omits)
{
    struct function function;
    describe(&function, BYTES(DW_CFA_advance_loc | 1, DW_CFA_def_cfa_offset, 40));
    function.section.is_debug_frame = true;
    for (unsigned i = 0; i < 4; i++) {
        function.entry.data_alignment = i / 2 ? -4 : -8;
        struct unwind_rule rule = rule_at(&function, i % 2);
        assert_int_equal(frame_record_state(arch_of_isa(ISA_X86_64), &rule),
                         i == 3 ? RECORD_PRESENT : RECORD_ABSENT);
    }
}

TEST(a_section_without_a_header_is_sorted_and_loses_only_what_is_damaged)
{
#define FDE(cie, start, length) 0, 0, 0, 12, 0, 0, 0, cie, 0, 0, start, 0, 0, 0, 0, length
    struct cfi_section section = {
        .frames = BYTES(0, 0, 0, 12, 255, 255, 255, 255, 1, 0, 4, 0x7c, 31, DW_CFA_def_cfa, 29, 0,
                        FDE(0, 3, 8), FDE(99, 2, 8), FDE(0, 0, 8), FDE(0, 1, 8), FDE(0, 1, 0), 0, 0,
                        0, 12, 0),
        .is_debug_frame = true,
        .big_endian = true,
        .word_size = 4,
    };
    CLEANUP(cfi_table_destroy_cleanup) struct cfi_table *table = cfi_table_create(&section);
    for (uint64_t address = 0; address < 0x400; address++) {
        struct cfi_entry entry;
        assert_int_equal(cfi_table_find(table, address, &entry),
                         address & 0x100 && address % 0x100 < 8);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_way_to_advance_starts_a_row),
        cmocka_unit_test(offsets_are_signed_and_scaled),
        cmocka_unit_test(restoring_goes_back_to_the_common_entry_or_to_the_remembered_row),
        cmocka_unit_test(simple_expressions_need_no_interpreter),
        cmocka_unit_test(recent_opcodes_are_read_with_their_operands),
        cmocka_unit_test(the_rows_before_damage_are_kept),
        cmocka_unit_test(a_frame_of_gos_has_a_record_that_its_table_omits),
        cmocka_unit_test(a_section_without_a_header_is_sorted_and_loses_only_what_is_damaged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
