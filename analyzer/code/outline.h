/* What is kept of a region's flow: its functions, and the rule at each instruction and in each
 * call. An outline never changes once made. */
#pragma once

#include "analyzer/code/flow.h"

struct outline *outline_create(const struct machine_code *text, struct flow *flow);
void outline_destroy(struct outline *outline);

bool outline_function_at(const struct outline *outline, uint64_t address, struct range *function);
/* As code_analyze(). */
bool outline_rule_at(const struct outline *outline, uint64_t address, bool in_call,
                     struct unwind_rule *rule);
/* Of the call that returns to the address; TARGET_UNKNOWN if it or the call is not known. */
uint64_t outline_call_target(const struct outline *outline, uint64_t return_address);
