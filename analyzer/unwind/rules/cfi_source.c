#include "analyzer/unwind/rules/cfi_source.h"

#include <dwarf.h>

#include "analyzer/unwind/rules/cfi_rule.h"

static bool has_only_nops(const struct cfi_entry *entry)
{
    for (size_t i = 0; i < entry->instructions.size; i++)
        if (entry->instructions.data[i] != DW_CFA_nop)
            return false;
    return true;
}

/* Assembly code sometimes has an FDE with no instructions, or one that misplaces the CFA, so that
 * the return address seems to lie above it. glibc's lazy resolver, _dl_runtime_resolve, has an
 * empty FDE on RISC-V and a misplaced CFA on AArch64. On x86, empty FDEs are nearly all those of
 * leaf functions, for which they are right, so they are not worth the time of an analysis. */
static bool is_doubtful(const struct arch *arch, const struct cfi_entry *entry,
                        const struct unwind_rule *rule)
{
    if (arch->link_slot == NO_SLOT || rule->flags)
        return false;
    const struct value_rule *link = rule_saved(rule, rule->return_slot);
    if (!link)
        return has_only_nops(entry);
    /* With a back chain, the return address does belong in the caller's frame. */
    return !arch->back_chain_link_offset && link->kind == VALUE_AT_CFA && link->offset >= 0;
}

/* A leaf may have saved its caller's frame register in the red zone, which is not in the dump. The
 * back chain gives the same CFA, and is always there during a call. */
static void prefer_back_chain(const struct arch *arch, struct unwind_rule *rule)
{
    if (rule->cfa.kind == VALUE_REGISTER && rule->cfa.base != arch->sp_slot && rule->cfa.offset > 0)
        rule->cfa = (struct value_rule){.kind = VALUE_AT_REGISTER, .base = arch->sp_slot};
}

static bool find(const struct rule_query *query, struct unwind_rule *rule)
{
    const struct arch *arch = query->arch;
    if (!query->fde || !cfi_rule_at(arch, query->fde, query_instruction(query), rule))
        return false;
    struct unwind_rule analyzed;
    /* JIT compilers write their tables by hand, and nothing in the process tests them. */
    if (query->generated)
        rule->trust = TRUST_CHECKED;
    if (query->code && is_doubtful(arch, query->fde, rule) &&
        code_analyze(query->code, query->address, query->in_call, &analyzed))
        memcpy(rule, &analyzed, rule_size(&analyzed));
    if (query->in_call && arch->back_chain_link_offset)
        prefer_back_chain(arch, rule);
    return true;
}

static enum source_answer offer_all(const struct rule_query *query, rule_acceptor *accept,
                                    void *context)
{
    if (!query->fde)
        return SOURCE_PASSES;
    struct unwind_rule rule;
    struct cfi_rows rows;
    for (cfi_rows_begin(&rows, query->fde); cfi_rows_next(&rows);)
        if (cfi_rule_of_row(query->arch, query->fde, &rows.row, &rule) && accept(context, &rule))
            return SOURCE_ACCEPTED;
    return SOURCE_REFUSED;
}

const struct rule_source cfi_source = {.find = find, .offer_all = offer_all};
