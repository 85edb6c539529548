#include "tools/code_oracle/compare.h"

#include <stdio.h>

/* In terms of the CFA where that is possible. */
static struct value_rule location_of(const struct unwind_rule *rule, unsigned slot)
{
    const struct value_rule *saved = rule_saved(rule, slot);
    struct value_rule location =
        saved ? *saved : (struct value_rule){.slot = slot, .kind = VALUE_REGISTER, .base = slot};
    if (location.kind == VALUE_AT_REGISTER && rule->cfa.kind == VALUE_REGISTER &&
        location.base == rule->cfa.base)
        return (struct value_rule){
            .slot = slot, .kind = VALUE_AT_CFA, .offset = location.offset - rule->cfa.offset};
    return location;
}

/* Between a save and the restore, a value is in two locations, and compilers are slow to note
 * either step. So outside calls, locations of different kinds do not contradict each other. */
static bool locations_conflict(struct value_rule truth, struct value_rule found, bool in_call)
{
    if (found.kind == VALUE_UNDEFINED || truth.kind == VALUE_UNDEFINED)
        return false;
    if (truth.kind == VALUE_REGISTER || found.kind == VALUE_REGISTER)
        return in_call && truth.kind != VALUE_REGISTER;
    return truth.kind == found.kind && truth.base == found.base && truth.offset != found.offset;
}

enum verdict compare_rules(const struct arch *arch, const struct unwind_rule *truth,
                           const struct unwind_rule *rule, bool in_call)
{
    if (rule->flags & RULE_OUTERMOST)
        return WRONG;
    if (locations_conflict(location_of(truth, truth->return_slot),
                           location_of(rule, rule->return_slot), in_call))
        return WRONG;
    for (unsigned slot = 0; slot < SLOT_EXTRA; slot++) {
        bool is_float = arch->isa == ISA_S390X && slot >= 16;
        struct value_rule location = location_of(truth, slot);
        bool is_popped = location.kind == VALUE_AT_CFA && truth->cfa.base == arch->sp_slot &&
                         location.offset < -truth->cfa.offset;
        if (arch->callee_saved >> slot & 1 && slot != arch->sp_slot && !is_float &&
            locations_conflict(location, location_of(rule, slot), in_call && !is_popped))
            return WRONG;
    }
    /* On s390x, a leaf's table may lose the CFA and give the stack pointer from a copy. */
    const struct value_rule *sp = rule_saved(truth, arch->sp_slot);
    if (truth->cfa.kind != rule->cfa.kind || truth->cfa.base != rule->cfa.base ||
        (sp && sp->kind == VALUE_REGISTER))
        return OTHER_BASE;
    return truth->cfa.offset == rule->cfa.offset && truth->cfa_addend == rule->cfa_addend ? AGREE
                                                                                          : WRONG;
}

static void print_location(struct value_rule location)
{
    bool loads = location.kind == VALUE_AT_CFA || location.kind == VALUE_AT_REGISTER;
    if (location.kind == VALUE_AT_CFA || location.kind == VALUE_CFA)
        printf(loads ? "[cfa%+d]" : "cfa%+d", location.offset);
    else if (location.kind == VALUE_AT_REGISTER || location.kind == VALUE_REGISTER)
        printf(loads ? "[r%u%+d]" : "r%u%+d", location.base, location.offset);
    else
        printf("?");
}

void print_rule(const char *label, const struct unwind_rule *rule)
{
    printf("    %s: cfa=", label);
    print_location(rule->cfa);
    for (unsigned i = 0; i < rule->count; i++) {
        printf(" r%u=", rule->saved[i].slot);
        print_location(rule->saved[i]);
    }
    printf("\n");
}
