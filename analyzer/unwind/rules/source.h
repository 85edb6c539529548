/* The interface of a source of unwind rules. sources.c lists them in order.
 *
 * Any thread may call a source. Its answer depends on the query alone, since it is cached for all
 * samples of all processes that run the object. */
#pragma once

#include "analyzer/unwind/rules/tables.h"

struct rule_query {
    struct unwind_tables *tables; /* Opened. */
    uint64_t address;
    /* The address is a return address, and the rule wanted is the one in force during that call.
     * Otherwise the instruction at the address is about to run. */
    bool in_call;
    const struct cfi_entry *entry; /* The FDE that covers the instruction, or NULL. */
};

/* Takes a rule, and returns true to end the search. */
typedef bool rule_acceptor(void *context, const struct unwind_rule *rule);

enum source_answer {
    SOURCE_PASSES,  /* It does not describe this function, so the next source is asked. */
    SOURCE_REFUSED, /* It offered all its rules, and none was accepted. */
    SOURCE_ACCEPTED,
};

struct rule_source {
    /* Sets the rule, with its method and trust. False passes the query on to the next source. */
    bool (*find)(const struct rule_query *query, struct unwind_rule *rule);
    /* Optional: offers the rules of the whole function around the address. Skid repair and
     * stitching need that where they know the function but not the instruction. */
    enum source_answer (*offer_all)(const struct rule_query *query, rule_acceptor *accept,
                                    void *context);
};

static inline uint64_t query_instruction(const struct rule_query *query)
{
    return instruction_address(query->address, query->in_call);
}
