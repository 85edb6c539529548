#include "analyzer/unwind/rules/fast_rule.h"

#include "analyzer/unwind/saved_hash.h"

void rule_mark_if_fast(const struct arch *arch, struct unwind_rule *rule)
{
    const struct value_rule *link = rule_saved(rule, rule->return_slot);
    if (rule->trust != TRUST_EXACT || rule->flags & (RULE_SIGNAL | RULE_OUTERMOST) || !link ||
        rule->cfa.kind != VALUE_REGISTER || rule->cfa.base >= SLOT_COUNT || rule->cfa_addend ||
        arch->callee_saved >> rule->return_slot & 1)
        return;
    /* The base register may be stale: see recover_cfa_register(). */
    if (arch->save_area_link_offset && rule->cfa.base != arch->sp_slot)
        return;
    int32_t lowest = link->offset, highest = link->offset;
    for (const struct value_rule *saved = rule->saved; saved < rule->saved + rule->count; saved++) {
        if (saved->kind != VALUE_AT_CFA ||
            (saved != link && !(hashed_slots(arch) >> saved->slot & 1)))
            return;
        lowest = saved->offset < lowest ? saved->offset : lowest;
        highest = saved->offset > highest ? saved->offset : highest;
    }
    if (lowest < INT16_MIN || highest > INT16_MAX)
        return;
    struct value_rule first = *link;
    rule->saved[link - rule->saved] = rule->saved[0];
    rule->saved[0] = first;
    for (unsigned i = 1; i < rule->count; i++) {
        uint64_t below = (1ULL << rule->saved[i].slot) - 1;
        rule->saved[i].lane_shift = lane_shift(__builtin_popcountll(hashed_slots(arch) & below));
    }
    rule->flags |= RULE_FAST;
    rule->lowest_offset = (int16_t)lowest;
    rule->highest_offset = (int16_t)highest;
}
