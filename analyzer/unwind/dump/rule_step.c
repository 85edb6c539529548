#include "analyzer/unwind/dump/rule_step.h"

#include "analyzer/unwind/dump/save_area.h"
#include "analyzer/unwind/dump/step.h"

/* A caller's stack pointer lies above its callee's. The two can be equal only for a frame that is
 * not in a call, such as a leaf on a machine with a link register. */
static bool moves_outward(const struct walk_position *at, uint64_t caller_sp)
{
    return caller_sp > at->min_sp ||
           (caller_sp == at->min_sp && (!at->site || at->site->role != SITE_RETURN));
}

/* Whether the rule is that of a function like _Unwind_RaiseException, which overwrites its own
 * return address with the handler's just before it leaves. Such functions alone save the
 * caller-saved registers that carry the exception. */
static bool may_throw(const struct arch *arch, const struct unwind_rule *rule)
{
    for (const struct value_rule *saved = rule->saved; saved < rule->saved + rule->count; saved++)
        if (saved->kind == VALUE_AT_CFA && saved->slot != rule->return_slot &&
            !(arch->callee_saved >> saved->slot & 1))
            return true;
    return false;
}

/* The child of clone() starts in its parent's code but on a new stack, whose top word is the
 * address of the function to run. The parent's rule reads that word as a return address. */
static bool is_function_to_run(const struct arch *arch, const struct walk_position *at,
                               struct site *caller, uint64_t caller_sp)
{
    return at->site->role != SITE_RETURN && caller_sp - at->min_sp <= arch->word_size &&
           site_is_entry_stub(caller) && evidence_function_site(caller)->address == caller->address;
}

static bool can_be_caller(const struct dump_walk *walk, const struct unwind_rule *rule,
                          const struct walk_position *at, struct site *caller, bool verify)
{
    const struct arch *arch = walk->dump.arch;
    uint64_t caller_sp = at->registers.values[arch->sp_slot];
    /* The C library's vfork holds its return address in a register, with no frame. */
    bool frameless = caller_sp == at->min_sp && caller != at->site;
    if (!moves_outward(at, caller_sp) && !frameless)
        return false;
    if (LIKELY(rule->trust == TRUST_EXACT && !verify && !may_throw(arch, rule)))
        return true;
    if (verify ? site_is_entry_stub(caller) : is_function_to_run(arch, at, caller, caller_sp))
        return false;
    return evidence_reaches(walk->evidence, caller, at->site) != REACH_NO;
}

enum step_result step_by_rule(const struct dump_walk *walk, const struct unwind_rule *rule,
                              struct walk_position *at, struct trace *trace)
{
    const struct arch *arch = walk->dump.arch;
    if (UNLIKELY(rule->flags & RULE_OUTERMOST))
        return AT_OUTERMOST;
    if (UNLIKELY(!rule_is_known(rule)))
        return site_is_entry_stub(at->site) ? AT_OUTERMOST : NO_RULE;

    if (UNLIKELY(arch->save_area_link_offset))
        recover_cfa_register(walk, rule, at);
    bool is_signal = rule->flags & RULE_SIGNAL;
    uint64_t cfa;
    enum step_status status = step_to_caller(rule, &walk->dump, &at->registers, &cfa);
    if (UNLIKELY(status == STEP_ABOVE_DUMP)) {
        trace->outcome.caller_sp = cfa && !is_signal ? cfa - arch->cfa_above_sp : 0;
        return OUT_OF_DUMP;
    }
    if (UNLIKELY(status != STEP_OK))
        return NO_RULE;

    uint64_t address = at->registers.values[SLOT_PC];
    /* Runtimes end a stack with a return address of zero. */
    if (UNLIKELY(!address && !is_signal)) {
        trace->outcome.ends_at_zero = true;
        return at->site && at->site->role == SITE_RETURN && rule->trust == TRUST_EXACT &&
                       !must_verify(walk, trace)
                   ? AT_OUTERMOST
                   : BAD_CALLER;
    }
    struct site *caller =
        locator_site(walk->locator, address, is_signal ? SITE_EXACT : SITE_RETURN);
    if (UNLIKELY(!caller ||
                 (!is_signal && !can_be_caller(walk, rule, at, caller, must_verify(walk, trace)))))
        return BAD_CALLER;
    at->site = caller;
    at->min_sp = at->registers.values[arch->sp_slot];
    add_frame(arch, at, is_signal ? METHOD_SIGNAL : rule->method, trace);
    return STEPPED;
}
