#include "analyzer/unwind/dump/walk.h"

#include "analyzer/unwind/dump/fallback.h"
#include "analyzer/unwind/dump/fast_path.h"
#include "analyzer/unwind/dump/rule_step.h"
#include "analyzer/unwind/dump/runtime_step.h"
#include "analyzer/unwind/unwind_info.h"

/* CFI's callers are taken without a look at the code, since a runtime may interrupt a function
 * where no call is. But when the walk fails, its last frames may come from a wrong table, or from
 * above code that switched stacks (Go's systemstack). So this drops the outer frames that follow no
 * call which can reach their callee. */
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
    struct site *last = VECTOR_LAST(&trace->frames).site;
    size_t count = trace->frames.count;
    bool changed_stacks = frames_on_dumped_stack(trace->frames.items, count) < count;
    bool ran_out = result == OUT_OF_DUMP && !trace->outcome.bad_caller;
    if (evidence_switched_stacks(walk->evidence, last))
        trace_cut(trace, CAUSE_GOROUTINE_STACK);
    else if (ran_out && walk->dump_is_full && !changed_stacks)
        trace_cut(trace, CAUSE_STACK_DUMP_TOO_SMALL);
    else if (last && !trace->outcome.bad_caller &&
             unwind_info_in_entry_point(last->info, site_instruction(last)))
        trace->outcome.end = END_OUTERMOST; /* Some entry points lack CFI that says so. */
    else if (ran_out || changed_stacks)
        trace_cut(trace, CAUSE_STACK_UNREADABLE);
    else
        trace_cut(trace, last ? CAUSE_NO_UNWIND_INFO : CAUSE_UNMAPPED_ADDRESS);
    trace->outcome.bad_caller |= result == BAD_CALLER && trace->outcome.end == END_CUT;
}

/* `rule` is NULL, or takes the place of the frame's own. */
static enum step_result step(const struct dump_walk *walk, const struct unwind_rule *rule,
                             struct walk_position *at, struct trace *trace)
{
    if (LIKELY(!rule && at->site)) {
        rule = site_rule(at->site);
        enum step_result result;
        if (rule->trust != TRUST_EXACT && step_in_runtime(walk, at, trace, &result))
            return result;
    }
    enum step_result result = rule ? step_by_rule(walk, rule, at, trace) : NO_RULE;
    /* A known rule that failed has used up the registers, so nothing else can be tried. */
    return result == NO_RULE && (!rule || !rule_is_known(rule)) ? step_without_rule(walk, at, trace)
                                                                : result;
}

void walk_stack(const struct dump_walk *walk, struct site *first, const struct registers *registers,
                struct trace *trace)
{
    const struct arch *arch = walk->dump.arch;
    struct walk_position at = {
        .site = first, .registers = *registers, .min_sp = registers->values[arch->sp_slot]};
    trace_clear(trace);
    add_frame(arch, &at, METHOD_SAMPLED, trace);

    const struct unwind_rule *rule = walk->first_rule;
    enum step_result result = STEPPED;
    while (result == STEPPED) {
        if (LIKELY(!rule && !must_verify(walk, trace)))
            take_fast_steps(walk, &at, trace);
        if (UNLIKELY(trace->frames.count >= TRACE_LIMIT)) {
            trace_cut(trace, CAUSE_CHAIN_DEPTH_LIMIT);
            return;
        }
        result = step(walk, TAKE(rule), &at, trace);
    }
    finish(walk, result, trace);
}

bool walk_is_confirmed(const struct trace *trace)
{
    for (size_t i = 0; i < trace->frames.count && i <= VERIFIED_STEPS; i++)
        if (trace->frames.items[i].gap)
            return false;
    if (trace->outcome.end == END_OUTERMOST)
        return trace->frames.count > 1;
    return !trace->outcome.bad_caller && trace->frames.count >= VERIFIED_STEPS;
}
