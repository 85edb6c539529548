#include "analyzer/unwind/rules/frame_record.h"

#include <string.h>

enum {
    PPC64_LINK_SAVE = 16 /* Where a function saves its return address, in its caller's frame. */
};

static void save_at_cfa(struct unwind_rule *rule, unsigned slot, int offset)
{
    rule_save(rule, (struct value_rule){.slot = slot, .kind = VALUE_AT_CFA, .offset = offset});
}

bool frame_record_rule(const struct arch *arch, struct unwind_rule *rule)
{
    if (arch->fp_slot == NO_SLOT)
        return false;
    int word = arch->word_size;
    memset(rule, 0, offsetof(struct unwind_rule, saved));
    rule->method = METHOD_FRAME_POINTER;
    rule->return_slot = SLOT_PC;
    if (arch->isa == ISA_PPC64) {
        rule->cfa = (struct value_rule){.kind = VALUE_AT_REGISTER, .base = arch->sp_slot};
        save_at_cfa(rule, SLOT_PC, PPC64_LINK_SAVE);
        return true;
    }
    /* RISC-V's frame pointer is just above the record; the others' is at it. */
    rule->cfa = (struct value_rule){
        .kind = VALUE_REGISTER,
        .base = arch->fp_slot,
        .offset = arch->isa == ISA_RISCV64 ? 0 : 2 * word,
    };
    save_at_cfa(rule, arch->fp_slot, -2 * word);
    save_at_cfa(rule, SLOT_PC, -word);
    /* An AArch64 record lies anywhere in its frame, so it does not give the stack pointer. */
    if (arch->isa == ISA_AARCH64)
        rule_save(rule, (struct value_rule){.slot = arch->sp_slot, .kind = VALUE_UNDEFINED});
    return true;
}

enum record_state frame_record_state(const struct arch *arch, const struct unwind_rule *rule)
{
    if (rule->method == METHOD_NONE || rule->flags & RULE_SIGNAL || arch->fp_slot == NO_SLOT)
        return RECORD_UNKNOWN;
    if (rule->flags & RULE_UNTOLD_RECORD)
        return RECORD_PRESENT;
    const struct value_rule *link = rule_saved(rule, rule->return_slot);
    if (arch->isa == ISA_PPC64)
        return link && link->kind == VALUE_AT_CFA ? RECORD_PRESENT : RECORD_ABSENT;

    const struct value_rule *pointer = rule_saved(rule, arch->fp_slot);
    if (!pointer || !link)
        return RECORD_ABSENT;
    /* A function that realigns its stack makes its record from a copy of the return address. */
    if (pointer->kind == VALUE_AT_REGISTER && pointer->base == arch->fp_slot)
        return RECORD_PRESENT;
    if (pointer->kind != VALUE_AT_CFA || link->kind != VALUE_AT_CFA ||
        (int64_t)link->offset - pointer->offset != arch->word_size)
        return RECORD_ABSENT;
    if (arch->isa == ISA_AARCH64 || rule->cfa.base == arch->fp_slot)
        return RECORD_PRESENT;
    /* Compilers move the CFA to the frame pointer as soon as there is one. */
    return rule->method == METHOD_CFI ? RECORD_ABSENT : RECORD_UNKNOWN;
}

bool frame_record_is_made(const struct arch *arch, struct bytes code)
{
    static const struct {
        enum isa isa;
        uint8_t size, bytes[8];
    } prologues[] = {
        {ISA_X86_64, 4, {0x55, 0x48, 0x89, 0xe5}},
        {ISA_X86_64, 4, {0x55, 0x48, 0x8b, 0xec}},
        {ISA_I386, 3, {0x55, 0x89, 0xe5}},
        {ISA_I386, 3, {0x55, 0x8b, 0xec}},
        {ISA_AARCH64, 8, {0xfd, 0x7b, 0xbf, 0xa9, 0xfd, 0x03, 0x00, 0x91}},
    };
    for (size_t i = 0; code.size && i < COUNT_OF(prologues); i++)
        if (prologues[i].isa == arch->isa &&
            memmem(code.data, code.size, prologues[i].bytes, prologues[i].size))
            return true;
    return false;
}
