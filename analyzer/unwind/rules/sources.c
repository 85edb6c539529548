#include "analyzer/unwind/rules/sources.h"

#include "analyzer/unwind/rules/cfi_source.h"
#include "analyzer/unwind/rules/code_source.h"
#include "analyzer/unwind/rules/exidx.h"
#include "analyzer/unwind/rules/frame_record.h"
#include "analyzer/unwind/rules/go_source.h"
#include "analyzer/unwind/rules/runtime_source.h"

/* The first source that has a rule for an address wins. */
static const struct rule_source *const sources[] = {
    /* Before CFI, since some C libraries cover their trampoline with an ordinary FDE. */
    &signal_trampoline_source,
    &cfi_source,
    &go_source,
    /* Before code analysis, since generated code does not always keep the calling convention. */
    &runtime_source,
    /* .ARM.exidx is right during a call, but does not describe prologues and epilogues. So at any
     * other address code analysis goes first. */
    &exidx_in_call_source,
    &code_analysis_source,
    &exidx_source,
    /* Only a guess: it is offered for any address. */
    &frame_record_source,
};

bool sources_find_rule(const struct rule_query *query, struct unwind_rule *rule)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i]->find(query, rule))
            return true;
    return false;
}

bool sources_offer_rules(const struct rule_query *query, rule_acceptor *accept, void *context)
{
    enum source_answer answer = SOURCE_PASSES;
    for (size_t i = 0; i < COUNT_OF(sources) && answer == SOURCE_PASSES; i++)
        if (sources[i]->offer_all)
            answer = sources[i]->offer_all(query, accept, context);
    return answer == SOURCE_ACCEPTED;
}
