/* Asks the sources of unwind rules (source.h), in their order. */
#pragma once

#include "analyzer/unwind/rules/source.h"

/* The rule of the first source that has one. */
bool sources_find_rule(const struct rule_query *query, struct unwind_rule *rule);

/* Offers the rules of the function around the address until `accept` returns true. */
bool sources_offer_rules(const struct rule_query *query, rule_acceptor *accept, void *context);
