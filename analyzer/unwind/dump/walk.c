#include "analyzer/unwind/dump/walk.h"

#include "analyzer/unwind/dump/fallback.h"
#include "analyzer/unwind/dump/plain.h"
#include "analyzer/unwind/unwind_info.h"

/* A frame that is not in a call can have no stack of its own yet; all others take some. */
static bool moves_outward(const struct position *at, uint64_t caller_sp)
{
    return caller_sp > at->floor ||
           (caller_sp == at->floor && (!at->site || at->site->role != SITE_RETURN));
}

static inline bool is_suspected(const struct dump_walk *walk, const struct trace *trace)
{
    return walk->suspicious && trace->frames.count <= SUSPECTED_STEPS;
}

/* A function that throws an exception restores the registers that carry it, and just before it
 * leaves, it puts the handler's address in place of its own return address. */
static bool may_throw(const struct arch *arch, const struct unwind_rule *rule)
{
    for (const struct value_rule *saved = rule->saved; saved < rule->saved + rule->count; saved++)
        if (saved->kind == VALUE_AT_CFA && saved->slot != rule->return_slot &&
            !(arch->callee_saved >> saved->slot & 1))
            return true;
    return false;
}

/* The child of clone() starts in its parent's code, with its function's address on a new stack. */
static bool is_function_to_run(const struct arch *arch, const struct position *at,
                               struct site *caller, uint64_t caller_sp)
{
    return at->site->role != SITE_RETURN && caller_sp - at->floor <= arch->word_size &&
           site_is_entry_stub(caller) && evidence_function_site(caller)->address == caller->address;
}

static bool can_be_caller(const struct dump_walk *walk, const struct unwind_rule *rule,
                          const struct position *at, struct site *caller, bool suspected)
{
    const struct arch *arch = walk->dump.arch;
    uint64_t caller_sp = at->registers.values[arch->sp_slot];
    /* The C library's vfork holds its return address in a register, with no frame. */
    bool frameless = caller_sp == at->floor && caller != at->site;
    if (!moves_outward(at, caller_sp) && !frameless)
        return false;
    if (LIKELY(rule->method == METHOD_CFI && !suspected && !may_throw(arch, rule)))
        return true;
    if (suspected ? site_is_entry_stub(caller) : is_function_to_run(arch, at, caller, caller_sp))
        return false;
    return evidence_reaches(walk->evidence, caller, at->site) != REACH_NO;
}

static enum step_result step_by_rule(const struct dump_walk *walk, const struct unwind_rule *rule,
                                     struct position *at, struct trace *trace)
{
    const struct arch *arch = walk->dump.arch;
    if (UNLIKELY(rule->flags & RULE_OUTERMOST))
        return AT_OUTERMOST;
    if (UNLIKELY(rule->method == METHOD_NONE))
        return site_is_entry_stub(at->site) ? AT_OUTERMOST : NO_RULE;

    if (UNLIKELY(arch->isa == ISA_S390X))
        recover_s390x_frame(walk, rule, at);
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
        trace->outcome.at_zero = true;
        return at->site && at->site->role == SITE_RETURN && rule->method == METHOD_CFI &&
                       !is_suspected(walk, trace)
                   ? AT_OUTERMOST
                   : BAD_CALLER;
    }
    struct site *caller =
        locator_site(walk->locator, address, is_signal ? SITE_EXACT : SITE_RETURN);
    if (UNLIKELY(!caller ||
                 (!is_signal && !can_be_caller(walk, rule, at, caller, is_suspected(walk, trace)))))
        return BAD_CALLER;
    at->site = caller;
    at->floor = at->registers.values[arch->sp_slot];
    add_frame(arch, at, is_signal ? METHOD_SIGNAL : rule->method, trace);
    return STEPPED;
}

/* Tables may lead to an address that follows no call, as when a runtime interrupts a function.
 * If the walk then goes no further, it was more likely a table that was wrong. The same goes for a
 * call of some other function, as is found above code that has switched to another stack. */
static void drop_unproven_end(const struct dump_walk *walk, enum step_result result,
                              struct trace *trace)
{
    while (trace->frames.count > 1) {
        const struct trace_frame *last = &VECTOR_LAST(&trace->frames);
        struct site *callee = result == OUT_OF_DUMP || last[-1].gap ? NULL : last[-1].site;
        if (!last->gap && (last->site->role != SITE_RETURN ||
                           evidence_reaches(walk->evidence, last->site, callee) != REACH_NO))
            break;
        trace->frames.count--;
        trace->outcome.bad_caller = true;
        trace->outcome.caller_sp = 0;
    }
}

static void finish(const struct dump_walk *walk, enum step_result result, struct trace *trace)
{
    if (result == AT_OUTERMOST) {
        trace->outcome.end = END_OUTERMOST;
        return;
    }
    drop_unproven_end(walk, result, trace);
    const struct site *last = VECTOR_LAST(&trace->frames).site;
    size_t count = trace->frames.count;
    bool changed_stacks = frames_on_dumped_stack(trace->frames.items, count) < count;
    bool ran_out = result == OUT_OF_DUMP && !trace->outcome.bad_caller;
    if (ran_out && walk->dump_is_full && !changed_stacks)
        trace_cut(trace, CAUSE_STACK_DUMP_TOO_SMALL);
    else if (last && !trace->outcome.bad_caller &&
             unwind_info_is_entry(last->info, site_instruction(last)))
        trace->outcome.end = END_OUTERMOST; /* Some entry points do not say that they are. */
    else if (ran_out || changed_stacks)
        trace_cut(trace, CAUSE_STACK_UNREADABLE);
    else
        trace_cut(trace, last ? CAUSE_NO_UNWIND_INFO : CAUSE_UNMAPPED_ADDRESS);
    trace->outcome.bad_caller |= result == BAD_CALLER && trace->outcome.end == END_CUT;
}

void walk_stack(const struct dump_walk *walk, struct site *first, const struct registers *registers,
                struct trace *trace)
{
    const struct arch *arch = walk->dump.arch;
    struct position at = {first, *registers, registers->values[arch->sp_slot]};
    trace_clear(trace);
    add_frame(arch, &at, METHOD_SAMPLED, trace);

    const struct unwind_rule *rule = walk->first_rule;
    enum step_result result = STEPPED;
    while (result == STEPPED) {
        if (LIKELY(!rule && !is_suspected(walk, trace)))
            take_plain_steps(walk->locator, &walk->dump, &at, trace);
        if (UNLIKELY(trace->frames.count >= TRACE_LIMIT)) {
            trace_cut(trace, CAUSE_CHAIN_DEPTH_LIMIT);
            return;
        }
        if (LIKELY(!rule && at.site))
            rule = site_rule(at.site);
        result = rule ? step_by_rule(walk, rule, &at, trace) : NO_RULE;
        /* A rule that was run and failed has used up the registers. */
        if (UNLIKELY(result == NO_RULE && (!rule || rule->method == METHOD_NONE)))
            result = step_without_rule(walk, &at, trace);
        rule = NULL;
    }
    finish(walk, result, trace);
}

bool walk_checks_out(const struct trace *trace)
{
    for (size_t i = 0; i < trace->frames.count && i <= SUSPECTED_STEPS; i++)
        if (trace->frames.items[i].gap)
            return false;
    if (trace->outcome.end == END_OUTERMOST)
        return trace->frames.count > 1;
    return !trace->outcome.bad_caller && trace->frames.count >= SUSPECTED_STEPS;
}
