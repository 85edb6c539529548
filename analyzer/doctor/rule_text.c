#include "analyzer/doctor/rule_text.h"

static void write_register(struct writer *out, const struct arch *arch, unsigned slot)
{
    if (slot == arch->sp_slot)
        write_text(out, "sp");
    else if (slot == arch->fp_slot)
        write_text(out, "fp");
    else if (slot == arch->link_slot)
        write_text(out, "lr");
    else
        write_format(out, "r%u", slot);
}

static void write_value(struct writer *out, const struct arch *arch, struct value_rule value)
{
    bool loads = value.kind == VALUE_AT_CFA || value.kind == VALUE_AT_REGISTER ||
                 value.kind == VALUE_AT_EXPRESSION;
    write_text(out, loads ? "[" : "");
    if (value.kind == VALUE_UNDEFINED) {
        write_text(out, "undefined");
    } else if (value.kind == VALUE_EXPRESSION || value.kind == VALUE_AT_EXPRESSION) {
        write_text(out, "expression");
    } else {
        if (value.kind == VALUE_AT_CFA || value.kind == VALUE_CFA)
            write_text(out, "CFA");
        else
            write_register(out, arch, value.base);
        if (value.offset)
            write_format(out, "%+d", value.offset);
    }
    write_text(out, loads ? "]" : "");
}

void write_rule(struct writer *out, const struct arch *arch, const struct unwind_rule *rule)
{
    if (rule->flags & RULE_OUTERMOST) {
        write_text(out, "no caller");
        return;
    }
    write_text(out, rule->flags & RULE_SIGNAL ? "signal frame, CFA = " : "CFA = ");
    write_value(out, arch, rule->cfa);
    if (rule->cfa_addend)
        write_format(out, "%+d", rule->cfa_addend);
    write_text(out, ", return address = ");
    const struct value_rule *saved = rule_saved(rule, rule->return_slot);
    if (saved)
        write_value(out, arch, *saved);
    else
        write_register(out, arch, rule->return_slot);
}
