/* The unwind table that the analysis of a region yields, in place of the CFI that it lacks: the
 * region's functions, and the rule at each instruction and during each call. It is all that is kept
 * of the analysis, whose states are far larger. It never changes once made. */
#pragma once

#include "analyzer/code/region_analysis.h"

struct synthesized_table *synthesized_table_create(const struct machine_code *text,
                                                   struct region_analysis *analysis);
void synthesized_table_destroy(struct synthesized_table *table);

/* Whether the analysis ran out of steps, or did not start on a region that was too large. */
bool synthesized_table_is_partial(const struct synthesized_table *table);

bool synthesized_function_at(const struct synthesized_table *table, uint64_t address,
                             struct range *function);
/* With `in_call`, the address is a return address and the rule is the one during that call. */
bool synthesized_rule_at(const struct synthesized_table *table, uint64_t address, bool in_call,
                         struct unwind_rule *rule);
/* The target of the call that returns to the address, or TARGET_UNKNOWN. */
uint64_t synthesized_call_target(const struct synthesized_table *table, uint64_t return_address);
