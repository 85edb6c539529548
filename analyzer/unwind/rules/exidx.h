/* Unwind rules from 32-bit Arm's .ARM.exidx. Any thread may ask; an image of
 * another machine has none.
 *
 * The table is made for exceptions, so it holds during calls but not in prologues and epilogues.
 * It tells where functions start but not where they end, and linkers merge neighbours whose
 * entries are equal: one entry may span several functions. */
#pragma once

#include "analyzer/unwind/rules/source.h"

/* The first answers only for return addresses, the second only for other addresses. */
extern const struct rule_source exidx_in_call_source, exidx_source;

/* An entry that says "cannot unwind" gives none: it marks code built
 * without tables as well as outermost frames. */
bool exidx_rule(const struct elf_image *image, uint64_t address, struct unwind_rule *rule);
