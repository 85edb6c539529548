/* Unwind rules from 32-bit Arm's .ARM.exidx. Any thread may ask; an image of
 * another machine has none.
 *
 * The table is made for exceptions, so it holds during calls but not in prologues and epilogues.
 * It tells where functions start but not where they end, and linkers merge neighbours whose
 * entries are equal: one entry may span several functions. */
#pragma once

#include "analyzer/unwind/rule.h"

struct elf_image;

/* The rule is RULE_BODY_ONLY. An entry that says "cannot unwind" gives none: it marks code built
 * without tables as well as outermost frames. */
bool exidx_rule(const struct elf_image *image, uint64_t address, struct unwind_rule *rule);
