#include "analyzer/unwind/dump/step.h"
#include "analyzer/unwind/rules/frame_record.h"
#include "tests/support/unit.h"

enum {
    SP = 0x1000,
    FIRST = 0x500, /* Word n of the dump holds FIRST + 4n. */
    WORDS = 32,
    RAX = 0,
    RBX = 3,
    RBP = 6,
    RSP = 7,
    RETURN = 16,
};

#define FROM(register, distance)                                         \
    {                                                                    \
        .kind = VALUE_REGISTER, .base = (register), .offset = (distance) \
    }
#define SAVED(register, distance)                      \
    {                                                  \
        (register), VALUE_AT_CFA, .offset = (distance) \
    }

struct frame {
    uint8_t bytes[8 * WORDS];
    struct stack_dump dump;
    struct registers registers;
    uint64_t cfa;
};

/* Every register but the stack pointer holds 0x100 times its slot. */
static void set_up(struct frame *frame, enum isa isa, bool big_endian)
{
    const struct arch *arch = arch_of_isa(isa);
    size_t size = arch->word_size;
    *frame = (struct frame){.dump = {arch, big_endian, SP, {frame->bytes, WORDS * size}}};
    for (size_t i = 0; i < WORDS; i++) {
        frame->bytes[i * size + (big_endian ? size - 1 : 0)] = 4 * i;
        frame->bytes[i * size + (big_endian ? size - 2 : 1)] = FIRST >> 8;
    }
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        register_set(&frame->registers, slot, slot == arch->sp_slot ? SP : 0x100 * slot);
}

static enum step_status step(struct frame *frame, const struct unwind_rule *rule)
{
    return step_to_caller(rule, &frame->dump, &frame->registers, &frame->cfa);
}

#define assert_register(frame, slot, expected)                      \
    do {                                                            \
        assert_true(register_is_known(&(frame).registers, slot));   \
        assert_int_equal((frame).registers.values[slot], expected); \
    } while (0)

TEST(a_plain_frame_unwinds_in_every_word_size_and_byte_order)
{
    for (unsigned i = 0; i < 2 * ISA_COUNT; i++) {
        struct frame frame;
        set_up(&frame, i / 2, i % 2);
        const struct arch *arch = frame.dump.arch;
        int word = arch->word_size, above = arch->cfa_above_sp;
        unsigned link = arch->link_slot == NO_SLOT ? RETURN : arch->link_slot;
        struct unwind_rule rule = {.cfa = FROM(arch->sp_slot, 3 * word + above),
                                   .return_slot = link,
                                   .count = 1,
                                   .saved = {SAVED(link, -word - above)}};
        assert_int_equal(step(&frame, &rule), STEP_OK);
        assert_register(frame, SLOT_PC, FIRST + 8);
        assert_register(frame, arch->sp_slot, SP + 3 * word);
        assert_int_equal(frame.registers.known, arch->callee_saved | 1ULL << SLOT_PC);
    }
}

TEST(entries_read_the_frames_own_registers)
{
    struct frame frame;
    set_up(&frame, ISA_X86_64, false);
    struct unwind_rule rule = {.cfa = FROM(RSP, 8),
                               .return_slot = RETURN,
                               .count = 4,
                               .saved = {{RBX, VALUE_REGISTER, RBP},
                                         {RBP, VALUE_REGISTER, RBX},
                                         SAVED(RETURN, -8),
                                         {12, VALUE_AT_REGISTER, RSP, .offset = 8}}};
    assert_int_equal(step(&frame, &rule), STEP_OK);
    assert_register(frame, RBX, 0x100 * RBP);
    assert_register(frame, RBP, 0x100 * RBX);
    assert_register(frame, 12, FIRST + 4);
}

TEST(a_popped_register_keeps_its_value_and_one_beyond_the_dump_is_lost)
{
    struct frame frame;
    set_up(&frame, ISA_X86_64, false);
    struct unwind_rule rule = {
        .cfa = FROM(RSP, 8),
        .return_slot = RETURN,
        .count = 4,
        .saved = {
            SAVED(RETURN, -8), SAVED(RBX, -16), SAVED(RBP, 8 * WORDS), {12, VALUE_UNDEFINED}}};
    assert_int_equal(step(&frame, &rule), STEP_OK);
    assert_register(frame, RBX, 0x100 * RBX);
    assert_false(register_is_known(&frame.registers, RBP));
    assert_false(register_is_known(&frame.registers, 12));
}

TEST(a_return_address_that_ends_past_the_dump_still_gives_the_cfa)
{
    struct frame frame;
    set_up(&frame, ISA_X86_64, false);
    struct unwind_rule rule = {.cfa = FROM(RSP, 8 * WORDS + 1),
                               .return_slot = RETURN,
                               .count = 1,
                               .saved = {SAVED(RETURN, -8)}};
    assert_int_equal(step(&frame, &rule), STEP_ABOVE_DUMP);
    assert_int_equal(frame.cfa, SP + 8 * WORDS + 1);
}

TEST(a_register_that_calls_do_not_preserve_serves_only_the_first_frame)
{
    struct frame frame;
    set_up(&frame, ISA_X86_64, false);
    frame.registers.values[RAX] = SP + 16;
    struct unwind_rule rule = {
        .cfa = FROM(RAX, 0), .return_slot = RETURN, .count = 1, .saved = {SAVED(RETURN, -8)}};
    assert_int_equal(step(&frame, &rule), STEP_OK);
    assert_int_equal(step(&frame, &rule), STEP_UNKNOWN);
}

TEST(so_does_the_link_register_unless_a_signal_frame_restores_it)
{
    struct frame frame;
    set_up(&frame, ISA_AARCH64, false);
    frame.registers.values[30] = 0x5a00000000401000;
    struct unwind_rule leaf = {.cfa = FROM(31, 0), .return_slot = 30};
    struct unwind_rule signal = {.cfa = FROM(31, 0),
                                 .flags = RULE_SIGNAL,
                                 .return_slot = SLOT_PC,
                                 .count = 2,
                                 .saved = {SAVED(SLOT_PC, 0), SAVED(30, 8)}};
    assert_int_equal(step(&frame, &leaf), STEP_OK);
    assert_register(frame, SLOT_PC, 0x401000);
    assert_int_equal(step(&frame, &signal), STEP_OK);
    assert_int_equal(step(&frame, &leaf), STEP_OK);
    assert_register(frame, SLOT_PC, FIRST + 4);
    assert_int_equal(step(&frame, &leaf), STEP_UNKNOWN);
}

TEST(a_frame_record_gives_the_caller_and_its_record)
{
    const enum isa isas[] = {ISA_X86_64, ISA_I386, ISA_AARCH64, ISA_RISCV64};
    for (size_t i = 0; i < COUNT_OF(isas); i++) {
        struct frame frame;
        struct unwind_rule rule;
        set_up(&frame, isas[i], false);
        const struct arch *arch = frame.dump.arch;
        frame.registers.values[arch->fp_slot] =
            SP + arch->word_size * (isas[i] == ISA_RISCV64 ? 4 : 2);
        assert_true(frame_record_rule(arch, &rule));
        assert_int_equal(step(&frame, &rule), STEP_OK);
        assert_register(frame, arch->fp_slot, FIRST + 8);
        assert_register(frame, SLOT_PC, FIRST + 12);
        assert_int_equal(register_is_known(&frame.registers, arch->sp_slot),
                         isas[i] != ISA_AARCH64);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plain_frame_unwinds_in_every_word_size_and_byte_order),
        cmocka_unit_test(entries_read_the_frames_own_registers),
        cmocka_unit_test(a_popped_register_keeps_its_value_and_one_beyond_the_dump_is_lost),
        cmocka_unit_test(a_return_address_that_ends_past_the_dump_still_gives_the_cfa),
        cmocka_unit_test(a_register_that_calls_do_not_preserve_serves_only_the_first_frame),
        cmocka_unit_test(so_does_the_link_register_unless_a_signal_frame_restores_it),
        cmocka_unit_test(a_frame_record_gives_the_caller_and_its_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
