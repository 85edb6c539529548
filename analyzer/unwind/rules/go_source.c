#include "analyzer/unwind/rules/go_source.h"

#include "base/sorted.h"
#include "formats/elf/go_frames.h"

static bool read_use(const struct rule_query *query, struct go_stack_use *use)
{
    /* Go does not keep the C ABI's distance between the CFA and the stack pointer. */
    return query->go_functions && !query->arch->cfa_above_sp &&
           go_stack_use_at(query->go_functions, query_instruction(query), use);
}

/* A prologue stores the link register at the bottom of the frame as it lowers the stack pointer. */
static bool make_rule(const struct arch *arch, const struct go_stack_use *use, int32_t size,
                      struct unwind_rule *rule)
{
    bool has_link = arch->link_slot != NO_SLOT;
    if (size < 0 || size > INT32_MAX - arch->word_size)
        return false;
    rule_init(rule, METHOD_CFI, TRUST_EXACT);
    rule->cfa = (struct value_rule){.kind = VALUE_REGISTER,
                                    .base = arch->sp_slot,
                                    .offset = size + (has_link ? 0 : arch->word_size)};
    rule->return_slot = has_link ? arch->link_slot : SLOT_PC;
    if (size || !has_link)
        rule_save(rule, (struct value_rule){.slot = rule->return_slot,
                                            .kind = VALUE_AT_CFA,
                                            .offset = has_link ? -size : -arch->word_size});
    if (use->is_top_frame && has_link)
        rule->flags |= RULE_OUTERMOST;
    if (size && arch->go_cfi_mark != GO_MARK_NONE)
        rule->flags |= RULE_IMPLICIT_RECORD;
    return true;
}

static bool find(const struct rule_query *query, struct unwind_rule *rule)
{
    struct go_stack_use use = {0};
    bool found = read_use(query, &use);
    size_t run = COUNT_UP_TO(&use.sizes, query_instruction(query) - use.start);
    found = found && run < use.sizes.count &&
            make_rule(query->arch, &use, use.sizes.items[run].value, rule);
    VECTOR_FREE(&use.sizes);
    return found;
}

static enum source_answer offer_all(const struct rule_query *query, rule_acceptor *accept,
                                    void *context)
{
    struct go_stack_use use = {0};
    enum source_answer answer = read_use(query, &use) ? SOURCE_REFUSED : SOURCE_PASSES;
    struct unwind_rule rule;
    for (size_t i = 0; answer == SOURCE_REFUSED && i < use.sizes.count; i++)
        if (make_rule(query->arch, &use, use.sizes.items[i].value, &rule) && accept(context, &rule))
            answer = SOURCE_ACCEPTED;
    VECTOR_FREE(&use.sizes);
    return answer;
}

const struct rule_source go_source = {.find = find, .offer_all = offer_all};
