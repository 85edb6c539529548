/* Unwind rules from call frame information. */
#pragma once

#include "analyzer/arch/arch.h"
#include "formats/dwarf/cfi_rows.h"

/* Fails if the CFA or the return address depends on something that unwinding does not track. */
bool cfi_rule_of_row(const struct arch *arch, const struct cfi_entry *entry,
                     const struct cfi_row *row, struct unwind_rule *rule);

/* The rule of the entry's row at an address. */
bool cfi_rule_at(const struct arch *arch, const struct cfi_entry *entry, uint64_t address,
                 struct unwind_rule *rule);
