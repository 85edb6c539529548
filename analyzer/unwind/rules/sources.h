/* Asks the sources of unwind rules (source.h), in their order. The tables must be open. */
#pragma once

#include "analyzer/unwind/rules/source.h"

/* The rule of the first source that has one. Also sets *function where an FDE covers the address,
 * which saves the caller a second search. */
bool sources_find_rule(struct unwind_tables *tables, uint64_t address, bool in_call,
                       struct unwind_rule *rule, struct range *function);

/* Offers each rule of the function around an address until `accept` returns true. */
bool sources_offer_rules(struct unwind_tables *tables, uint64_t address, rule_acceptor *accept,
                         void *context);
