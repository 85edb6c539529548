/* Picks out the rules that dump/fast_path.c can run. Nearly every frame has one: a trusted rule
 * that puts the CFA at a register plus a constant, and the return address and some callee-saved
 * registers at constant offsets from the CFA. */
#pragma once

#include "analyzer/arch/arch.h"

/* If the rule has that form, sets RULE_FAST and the fields that go with it. */
void rule_mark_if_fast(const struct arch *arch, struct unwind_rule *rule);
