/* The fast path of a walk. Nearly every frame has a plain rule: CFI that puts the CFA at a register
 * plus a constant, and the return address and some preserved registers at constants below that.
 * Such a step gives just what the general one gives, with one bounds check for all its loads. */
#pragma once

#include "analyzer/unwind/dump/position.h"
#include "analyzer/unwind/locator.h"

/* Sets RULE_PLAIN, with what goes with it, if the rule is of that kind. */
void rule_note_if_plain(const struct arch *arch, struct unwind_rule *rule);

/* Takes steps from `at`, the trace's last frame, up to the first that is not plain or that fails.
 * That one is left to the caller, untouched. */
void take_plain_steps(struct locator *locator, const struct stack_dump *dump, struct position *at,
                      struct trace *trace);
