/* Judges a rule from code analysis by the one that the compiler wrote down. */
#pragma once

#include "analyzer/arch/arch.h"

enum verdict {
    AGREE,
    OTHER_BASE, /* Nothing differs, but the two find the CFA from different registers. */
    DECLINE,
    WRONG,
    VERDICT_COUNT
};

/* `in_call` asks for more: during a call, tables are exact about every register. */
enum verdict compare_rules(const struct arch *arch, const struct unwind_rule *truth,
                           const struct unwind_rule *rule, bool in_call);

void print_rule(const char *label, const struct unwind_rule *rule);
