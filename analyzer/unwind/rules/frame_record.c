#include "analyzer/unwind/rules/frame_record.h"

static void save_at_cfa(struct unwind_rule *rule, unsigned slot, int offset)
{
    rule_save(rule, (struct value_rule){.slot = slot, .kind = VALUE_AT_CFA, .offset = offset});
}

bool frame_record_rule(const struct arch *arch, struct unwind_rule *rule)
{
    if (arch->fp_slot == NO_SLOT)
        return false;
    int word = arch->word_size;
    rule_init(rule, METHOD_FRAME_POINTER, TRUST_GUESS);
    rule->return_slot = SLOT_PC;
    if (arch->back_chain_link_offset) {
        rule->cfa = (struct value_rule){.kind = VALUE_AT_REGISTER, .base = arch->sp_slot};
        save_at_cfa(rule, SLOT_PC, arch->back_chain_link_offset);
        return true;
    }
    rule->cfa = (struct value_rule){
        .kind = VALUE_REGISTER,
        .base = arch->fp_slot,
        .offset = arch->fp_is_cfa ? 0 : 2 * word,
    };
    save_at_cfa(rule, arch->fp_slot, -2 * word);
    save_at_cfa(rule, SLOT_PC, -word);
    if (arch->record_is_anywhere_in_frame)
        rule_save(rule, (struct value_rule){.slot = arch->sp_slot, .kind = VALUE_UNDEFINED});
    return true;
}

static bool find(const struct rule_query *query, struct unwind_rule *rule)
{
    return frame_record_rule(query->arch, rule);
}

const struct rule_source frame_record_source = {.find = find};

enum record_state frame_record_state(const struct arch *arch, const struct unwind_rule *rule)
{
    if (!rule_is_known(rule) || rule->flags & RULE_SIGNAL || arch->fp_slot == NO_SLOT)
        return RECORD_UNKNOWN;
    if (rule->flags & (RULE_IMPLICIT_RECORD | RULE_NO_RECORD))
        return rule->flags & RULE_NO_RECORD ? RECORD_ABSENT : RECORD_PRESENT;
    const struct value_rule *link = rule_saved(rule, rule->return_slot);
    if (arch->back_chain_link_offset)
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
    if (arch->record_is_anywhere_in_frame || rule->cfa.base == arch->fp_slot)
        return RECORD_PRESENT;
    /* Compilers move the CFA to the frame pointer as soon as there is one. */
    return rule->trust == TRUST_EXACT ? RECORD_ABSENT : RECORD_UNKNOWN;
}

bool frame_record_is_made(const struct arch *arch, struct bytes code)
{
    for (size_t i = 0; code.size && i < COUNT_OF(arch->record_prologues); i++)
        if (arch->record_prologues[i].size &&
            memmem(code.data, code.size, arch->record_prologues[i].bytes,
                   arch->record_prologues[i].size))
            return true;
    return false;
}
