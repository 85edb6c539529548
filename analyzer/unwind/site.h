/* Gets sites (site_table.h) and resolves them: finds the unwind rule, the function and the call
 * instruction of each. Any thread may do both. A site lasts as long as its object's unwind_info. */
#pragma once

#include "analyzer/unwind/site_table.h"

struct site *site_at(struct unwind_info *info, uint64_t address, enum site_role role);

const struct unwind_rule *site_resolve(struct site *site);

/* Never NULL. Where no source describes the address, rule_is_known() is false of it. */
static inline const struct unwind_rule *site_rule(struct site *site)
{
    const struct unwind_rule *rule = atomic_load_explicit(&site->rule, memory_order_acquire);
    return LIKELY(rule) ? rule : site_resolve(site);
}

/* Whether a runtime put this address under a thread or a coroutine, as if it were the caller. */
static inline bool site_is_entry_stub(struct site *site)
{
    return !rule_is_known(site_rule(site)) && site->is_synthetic;
}

static inline bool site_is_resolved(const struct site *site)
{
    return atomic_load_explicit(&site->rule, memory_order_acquire);
}

/* An address within the instruction that the site stands for. */
static inline uint64_t site_instruction(const struct site *site)
{
    return instruction_address(site->address, site->role == SITE_RETURN &&
                                                  !(site_is_resolved(site) && site->is_synthetic));
}
