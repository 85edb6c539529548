#include "analyzer/stitch/continuation.h"

#include "analyzer/stitch/next_caller.h"
#include "analyzer/unwind/unwind_info.h"

enum {
    /* Further than this below a thread's outermost frame, a frame is on another stack. */
    MAX_STACK_SIZE = 1 << 26,
    /* Compiled C saves some callee-saved register within so many frames. */
    UNSAVED_FRAMES = 5,
};

/* All that a step depends on, beside what the memo holds for all of them. */
struct step_inputs {
    struct site *site;
    uint64_t sp, cfa, saved_hash, flags;
};

struct continuation_step {
    struct step_inputs inputs;
    uint32_t frames, requests; /* How many came before it. */
    bool is_tentative;
};

static bool rule_saves_registers(struct site *site)
{
    const struct arch *arch = site ? unwind_info_rule_arch(site->info) : NULL;
    if (!arch)
        return false;
    const struct unwind_rule *rule = site_rule(site);
    for (const struct value_rule *saved = rule->saved; saved < rule->saved + rule->count; saved++)
        if (hashed_slots(arch) >> saved->slot & 1 && saved->slot != arch->fp_slot &&
            saved->slot != rule->return_slot)
            return true;
    return false;
}

/* Go, OCaml and V8 save at most the frame pointer. The hash of each of their frames is then what
 * the leaf had in the other registers, and says nothing about the frame. */
static bool saves_registers(const struct trace_view *trace)
{
    for (size_t back = 1; back <= UNSAVED_FRAMES; back++)
        if (back > trace->count || rule_saves_registers(trace->frames[trace->count - back].site))
            return true;
    return false;
}

static bool can_step(const struct continuation *at)
{
    return !at->frame.is_last && at->frame.cfa &&
           at->trace->frames.count + MAX_BRIDGE_FRAMES <= TRACE_LIMIT;
}

static struct step_inputs inputs_of(const struct continuation *at)
{
    return (struct step_inputs){
        .site = at->frame.site,
        .sp = VECTOR_LAST(&at->trace->frames).sp,
        .cfa = at->frame.cfa,
        .saved_hash = at->frame.saved_hash,
        .flags = at->saves_registers | at->has_saved_hash << 1 | at->hash_is_borrowed << 2 |
                 at->is_common << 3 | at->cut_is_common << 4,
    };
}

static bool same_inputs(const struct step_inputs *a, const struct step_inputs *b)
{
    return a->site == b->site && a->sp == b->sp && a->cfa == b->cfa &&
           a->saved_hash == b->saved_hash && a->flags == b->flags;
}

static bool memo_applies(const struct continuation_memo *memo, const struct continuation *at)
{
    return memo->process == at->facts->lineage.process && memo->dump_room == at->facts->dump_room &&
           range_contains(memo->times, at->facts->time);
}

/* Takes the memo's steps from one on. */
static void repeat_steps(struct continuation *at, const struct continuation_memo *memo,
                         size_t first)
{
    const struct continuation_step *steps = memo->steps.items;
    for (size_t i = first; !at->certain_frames && i < memo->steps.count; i++) {
        if (!steps[i].is_tentative)
            continue;
        at->certain_frames = at->trace->frames.count + (steps[i].frames - steps[first].frames);
        at->certain_cfa = steps[i].inputs.cfa;
    }
    VECTOR_APPEND(&at->trace->frames, memo->whole.frames.items + steps[first].frames,
                  memo->whole.frames.count - steps[first].frames);
    at->frame = memo->end;
    bridger_log_repeat(at->query.log, steps[first].requests, memo->request_end);
    at->query.log->needs_search |= memo->needs_search;
}

/* Returns whether it came to one of the memo's steps. Otherwise `steps` holds its own. */
static bool step_to_memo(struct continuation *at, const struct continuation_memo *memo,
                         continuation_steps *steps)
{
    size_t next = memo_applies(memo, at) ? 0 : memo->steps.count;
    for (bool goes_on = true; goes_on && can_step(at);) {
        struct continuation_step taken = {.inputs = inputs_of(at),
                                          .frames = at->trace->frames.count,
                                          .requests = at->query.log->requests.count};
        while (next < memo->steps.count && memo->steps.items[next].inputs.cfa < taken.inputs.cfa)
            next++;
        /* Where little would be saved, this one goes on and becomes the memo. */
        if (next + steps->count <= memo->steps.count && next < memo->steps.count &&
            taken.frames + memo->whole.frames.count + MAX_FILLED_FRAMES < TRACE_LIMIT &&
            same_inputs(&memo->steps.items[next].inputs, &taken.inputs)) {
            repeat_steps(at, memo, next);
            return true;
        }
        at->is_tentative = false;
        goes_on = add_next_caller(at);
        taken.is_tentative = at->is_tentative;
        VECTOR_PUSH(steps, taken);
    }
    return false;
}

static void step_with_memo(struct continuation *at, struct continuation_memo *memo)
{
    memo->next_steps.count = 0;
    if (step_to_memo(at, memo, &memo->next_steps))
        return;
    VECTOR_SWAP(&memo->steps, &memo->next_steps);
    memo->whole.frames.count = 0;
    trace_continue(&memo->whole, at->trace, 0);
    memo->end = at->frame;
    memo->process = at->facts->lineage.process;
    memo->dump_room = at->facts->dump_room;
    memo->request_end = at->query.log->requests.count;
    memo->needs_search = at->query.log->needs_search;
    memo->times = at->times;
}

void continuation_memo_free(struct continuation_memo *memo)
{
    VECTOR_FREE(&memo->steps);
    VECTOR_FREE(&memo->next_steps);
    trace_free(&memo->whole);
}

void continue_trace(struct process_evidence *process, struct bridge_query query,
                    struct continuation_memo *memo, const struct sample_facts *facts,
                    const struct trace_view *trace, struct trace *whole)
{
    trace_copy(whole, trace);
    struct continuation at = {
        .bridger = &process->bridger,
        .query = query,
        .facts = facts,
        .has_saved_hash = true,
        .trace = whole,
        .frame = known_frame_of(trace, trace->count - 1),
        .saves_registers = saves_registers(trace),
        .times.end = UINT64_MAX,
    };
    at.cut_is_common = bridger_is_common(at.bridger, &at.frame);
    at.query.index = &process->index;
    at.query.frame = &at.frame;
    at.query.program = facts->program;
    if (memo) {
        step_with_memo(&at, memo);
    } else {
        struct thread_root root = caller_index_root(&process->index, facts->lineage.id);
        if (root.top - at.frame.cfa < MAX_STACK_SIZE)
            at.query.thread = root;
        while (can_step(&at) && add_next_caller(&at))
            continue;
    }
    whole->outcome.stitched = true;
    whole->outcome.caller_sp = at.frame.cfa;
    if (at.frame.is_last) {
        whole->outcome.end = at.frame.cause ? END_CUT : END_OUTERMOST;
        whole->outcome.cause = at.frame.cause;
    } else if (at.certain_frames) {
        whole->frames.count = at.certain_frames;
        whole->outcome.caller_sp = at.certain_cfa;
    }
    if (whole->frames.count == trace->count)
        whole->outcome = trace->outcome;
}
