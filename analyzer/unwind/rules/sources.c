#include "analyzer/unwind/rules/sources.h"

#include "analyzer/unwind/rules/cfi_source.h"
#include "analyzer/unwind/rules/code_source.h"
#include "analyzer/unwind/rules/exidx.h"
#include "analyzer/unwind/rules/frame_record.h"

/* The first source that has a rule for an address wins. */
static const struct rule_source *const sources[] = {
    /* Before CFI, since some C libraries cover their trampoline with an ordinary FDE. */
    &signal_trampoline_source,
    &cfi_source,
    /* .ARM.exidx is right during a call, but does not describe prologues and epilogues. So at any
     * other address code analysis goes first. */
    &exidx_in_call_source,
    &code_analysis_source,
    &exidx_source,
    /* Only a guess: it is offered for any address. */
    &frame_record_source,
};

bool sources_find_rule(struct unwind_tables *tables, uint64_t address, bool in_call,
                       struct unwind_rule *rule, struct range *function)
{
    struct cfi_entry entry;
    struct rule_query query = {.tables = tables, .address = address, .in_call = in_call};
    if (unwind_tables_find_cfi(tables, query_instruction(&query), &entry)) {
        query.entry = &entry;
        *function = entry.range;
    }
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i]->find(&query, rule))
            return true;
    return false;
}

bool sources_offer_rules(struct unwind_tables *tables, uint64_t address, rule_acceptor *accept,
                         void *context)
{
    struct cfi_entry entry;
    struct rule_query query = {.tables = tables, .address = address};
    if (unwind_tables_find_cfi(tables, address, &entry))
        query.entry = &entry;
    enum source_answer answer = SOURCE_PASSES;
    for (size_t i = 0; i < COUNT_OF(sources) && answer == SOURCE_PASSES; i++)
        if (sources[i]->offer_all)
            answer = sources[i]->offer_all(&query, accept, context);
    return answer == SOURCE_ACCEPTED;
}
