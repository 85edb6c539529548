/* Regular expressions over names: POSIX extended, unanchored. */
#pragma once

#include "base/error.h"
#include "base/string_pool.h"

struct pattern;

/* `option` names the expression in the usage error. NULL text gives a NULL pattern. */
MUST_USE struct error *pattern_create(const char *option, const char *text,
                                      struct pattern **pattern);
void pattern_destroy(struct pattern *pattern);
DEFINE_CLEANUP(struct pattern *, pattern_destroy)

/* The expression runs once for each name, so all names must be from one pool. A NULL pattern
 * matches nothing. */
bool pattern_matches(struct pattern *pattern, const struct string_pool *pool, string_id name);
