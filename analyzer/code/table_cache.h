/* Makes each region's synthesized table when it is first asked for, and keeps it. Any thread may
 * ask. */
#pragma once

#include "analyzer/code/memo.h"
#include "analyzer/code/regions.h"
#include "analyzer/code/synthesized_table.h"

struct table_cache {
    const struct machine_code *text;
    struct regions regions;
    struct memo tables;                  /* By region. */
    struct memo frame_pointer_functions; /* By region. */
    struct memo far_targets;             /* See cold_parts.h. */
};

void table_cache_init(struct table_cache *cache, const struct machine_code *text);
void table_cache_free(struct table_cache *cache);

/* As code_analyze(), once the address is known to be worth asking about. */
bool table_cache_rule_at(struct table_cache *cache, uint64_t address, bool in_call,
                         struct unwind_rule *rule);

/* As code_offer_prologue(). */
bool table_cache_offer_prologue(struct table_cache *cache, struct range function,
                                bool (*accept)(void *context, const struct unwind_rule *rule),
                                void *context);

/* As code_exceeds_limits(). */
bool table_cache_exceeds_limits(struct table_cache *cache, uint64_t address);

/* The function around an address: a known one, or else one that the analysis finds. */
bool table_cache_function_at(struct table_cache *cache, uint64_t address, struct range *function);

/* Where a call instruction goes, or TARGET_UNKNOWN. */
uint64_t table_cache_call_target(struct table_cache *cache, const struct instruction *call);
