#include "analyzer/unwind/dump/second_opinion.h"

#include "analyzer/unwind/unwind_info.h"

static bool first_step_holds(const struct dump_walk *walk, const struct trace *trace)
{
    const struct trace_frame *frames = trace->frames.items;
    return trace->frames.count < 2 || frames[1].gap || frames[1].site->role != SITE_RETURN ||
           evidence_reaches(walk->evidence, frames[1].site, frames[0].site) != REACH_NO;
}

/* Whether the walk gives reason to doubt its first step. On machines with a link register, a wrong
 * row can pass over one frame and still reach the root, so there the first caller is checked
 * too. */
static bool is_in_doubt(const struct dump_walk *walk, const struct trace *trace)
{
    const struct trace_outcome *outcome = &trace->outcome;
    if (outcome->ends_at_zero ||
        (outcome->end == END_CUT && outcome->cause != CAUSE_STACK_DUMP_TOO_SMALL))
        return true;
    return walk->dump.arch->link_slot != NO_SLOT && !first_step_holds(walk, trace);
}

void walk_with_second_opinion(const struct dump_walk *walk, struct site *first,
                              const struct registers *registers, struct trace *spare,
                              struct trace *trace)
{
    walk_stack(walk, first, registers, trace);
    if (LIKELY(!is_in_doubt(walk, trace)) || !first || site_rule(first)->trust != TRUST_EXACT ||
        !walk->dump.bytes.size)
        return;
    struct unwind_rule rule;
    bool holds = first_step_holds(walk, trace);
    if (code_analyze(unwind_info_code(first->info), first->address, false, &rule)) {
        struct dump_walk second = *walk;
        second.verifies_start = true;
        second.first_rule = &rule;
        walk_stack(&second, first, registers, spare);
        if (spare->outcome.ends_at_zero && trace->outcome.ends_at_zero &&
            trace->frames.count == 1 && spare->frames.count == 1) {
            trace->outcome = (struct trace_outcome){.end = END_OUTERMOST};
            return;
        }
        bool ends_better = spare->outcome.end == END_OUTERMOST && !spare->outcome.ends_at_zero;
        if (walk_is_confirmed(spare) &&
            (!holds || ends_better || spare->frames.count > trace->frames.count)) {
            trace_swap(trace, spare);
            return;
        }
    }
    if (!holds && (trace->outcome.bad_caller || trace->outcome.ends_at_zero)) {
        trace->frames.count = 1;
        trace->outcome = (struct trace_outcome){
            .end = END_CUT, .cause = CAUSE_NO_UNWIND_INFO, .bad_caller = true};
    }
}
