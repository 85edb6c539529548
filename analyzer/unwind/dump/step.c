#include "analyzer/unwind/dump/step.h"

#include "analyzer/unwind/dump/expression.h"

struct frame_state {
    const struct unwind_rule *rule;
    const struct stack_dump *dump;
    const struct registers *registers;
    const uint64_t *cfa; /* NULL while the CFA itself is computed. */
};

static enum step_status evaluate(const struct frame_state *frame, struct value_rule value,
                                 uint64_t *result)
{
    const struct arch *arch = frame->dump->arch;
    uint64_t number;
    switch (value.kind) {
    case VALUE_AT_CFA:
    case VALUE_CFA:
        if (!frame->cfa)
            return STEP_UNKNOWN;
        number = *frame->cfa + value.offset;
        break;
    case VALUE_AT_REGISTER:
    case VALUE_REGISTER:
        if (!register_is_known(frame->registers, value.base))
            return STEP_UNKNOWN;
        number = frame->registers->values[value.base] + value.offset;
        break;
    case VALUE_AT_EXPRESSION:
    case VALUE_EXPRESSION: {
        enum step_status status =
            expression_run(frame->rule->expressions, value.offset, frame->dump, frame->registers,
                           frame->cfa, &number);
        if (status != STEP_OK)
            return status;
        break;
    }
    default:
        return STEP_UNKNOWN;
    }
    if (value.kind == VALUE_AT_CFA || value.kind == VALUE_AT_REGISTER ||
        value.kind == VALUE_AT_EXPRESSION) {
        enum step_status status =
            stack_load(frame->dump, arch_word(arch, number), arch->word_size, &number);
        if (status != STEP_OK)
            return status;
    }
    *result = arch_word(arch, number);
    return STEP_OK;
}

static enum step_status find_cfa(const struct frame_state *frame, uint64_t *cfa)
{
    const struct unwind_rule *rule = frame->rule;
    const struct registers *registers = frame->registers;
    const struct arch *arch = frame->dump->arch;
    if (LIKELY(rule->cfa.kind == VALUE_REGISTER && register_is_known(registers, rule->cfa.base))) {
        *cfa = registers->values[rule->cfa.base] + rule->cfa.offset;
    } else {
        enum step_status status = evaluate(frame, rule->cfa, cfa);
        if (status != STEP_OK) {
            /* After a step by frame pointer the stack pointer may be lost. The frame pointer then
             * points at its own saved copy, whose place in the frame the rule tells. */
            const struct value_rule *saved = rule_saved(rule, arch->fp_slot);
            if (register_is_known(registers, arch->sp_slot) || !saved ||
                saved->kind != VALUE_AT_CFA || !register_is_known(registers, arch->fp_slot))
                return status;
            *cfa = registers->values[arch->fp_slot] - saved->offset;
            return STEP_OK;
        }
    }
    *cfa = arch_word(arch, *cfa + rule->cfa_addend);
    return STEP_OK;
}

enum step_status step_to_caller(const struct unwind_rule *rule, const struct stack_dump *dump,
                                struct registers *registers, uint64_t *cfa)
{
    const struct arch *arch = dump->arch;
    struct frame_state frame = {.rule = rule, .dump = dump, .registers = registers};
    uint64_t base = 0;
    enum step_status status = find_cfa(&frame, &base);
    *cfa = base;
    if (UNLIKELY(status != STEP_OK))
        return status;
    frame.cfa = &base;

    uint64_t values[SLOT_COUNT], restored = 0, lost = 0;
    enum step_status return_status = STEP_UNKNOWN;
    for (unsigned i = 0; i < rule->count; i++) {
        struct value_rule saved = rule->saved[i];
        values[i] = registers->values[saved.slot];
        if (LIKELY(saved.kind == VALUE_AT_CFA))
            status = stack_load(dump, base + saved.offset, arch->word_size, &values[i]);
        else
            status = evaluate(&frame, saved, &values[i]);
        if (LIKELY(status == STEP_OK)) {
            restored |= 1ULL << saved.slot;
        } else if (status != STEP_BELOW_DUMP) {
            /* The dump starts at the stack pointer. A stack slot below it was just popped by an
             * epilogue, or just stored in the red zone, so for STEP_BELOW_DUMP the register itself
             * still holds the caller's value. After any other failure it is lost. */
            lost |= 1ULL << saved.slot;
            if (saved.slot == rule->return_slot)
                return_status = status;
        }
    }
    register_set(registers, arch->sp_slot, base - arch->cfa_above_sp);
    for (unsigned i = 0; i < rule->count; i++)
        if (restored >> rule->saved[i].slot & 1)
            registers->values[rule->saved[i].slot] = values[i];

    /* The frame's own program counter is never its caller's. */
    registers->known = ((registers->known & ~(1ULL << SLOT_PC)) | restored) & ~lost;
    if (UNLIKELY(!register_is_known(registers, rule->return_slot)))
        return return_status;
    uint64_t return_address = registers->values[rule->return_slot] & arch->code_mask;
    if (LIKELY(!(rule->flags & RULE_SIGNAL))) {
        /* Some functions break the calling convention and say so in their rule. */
        registers->known &= (arch->callee_saved | restored) & ~(1ULL << rule->return_slot);
    }
    register_set(registers, SLOT_PC, return_address);
    return STEP_OK;
}
