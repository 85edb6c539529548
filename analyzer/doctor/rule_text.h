/* An unwind rule in words, such as "CFA = sp+32, return address = [CFA-8]". Brackets mean
 * memory, and registers other than sp, fp and lr go by their DWARF numbers. */
#pragma once

#include "analyzer/arch/arch.h"
#include "base/writer.h"

void write_rule(struct writer *out, const struct arch *arch, const struct unwind_rule *rule);
