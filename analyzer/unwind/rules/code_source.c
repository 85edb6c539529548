#include "analyzer/unwind/rules/code_source.h"

enum {
    /* A signal trampoline that an ordinary FDE covers lies within this distance of the FDE's
     * end. */
    TRAMPOLINE_BYTES = 64,
};

static bool find_trampoline(const struct rule_query *query, struct unwind_rule *rule)
{
    /* Looking at the code takes a page fault and a cache miss, which most sites can do without. */
    const struct cfi_entry *entry = query->fde;
    if (entry && !entry->is_signal_frame && entry->range.end - query->address > TRAMPOLINE_BYTES)
        return false;
    return query->image && code_signal_rule(query->code, query->address, rule);
}

static bool analyze(const struct rule_query *query, struct unwind_rule *rule)
{
    return query->code && code_analyze(query->code, query->address, query->in_call, rule);
}

static enum source_answer offer_prologue(const struct rule_query *query, rule_acceptor *accept,
                                         void *context)
{
    struct code *code = query->code;
    struct range function;
    if (!code || !code_function_at(code, query->address, &function))
        return SOURCE_PASSES;
    return code_offer_prologue(code, function, accept, context) ? SOURCE_ACCEPTED : SOURCE_REFUSED;
}

const struct rule_source signal_trampoline_source = {.find = find_trampoline};
const struct rule_source code_analysis_source = {.find = analyze, .offer_all = offer_prologue};
