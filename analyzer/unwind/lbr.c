#include "analyzer/unwind/lbr.h"

#include "analyzer/unwind/unwind_info.h"

enum {
    MAX_CALL_LENGTH = 15, /* The longest x86 instruction. */
    /* Processors hold 8, 16 or 32 calls. The recording does not say which, so a stack of any such
     * length may have been cut. */
    MIN_CAPACITY = 8,
};

/* An LBR entry has the address of the call instruction, and an unwound frame the return address
 * just after it. */
static bool same_call(const struct trace_frame *recorded, const struct trace_frame *found)
{
    return !found->gap && !recorded->gap && found->site && recorded->site &&
           recorded->site->info == found->site->info &&
           found->site->address - recorded->site->address - 1 < MAX_CALL_LENGTH;
}

struct lbr_reader {
    struct locator *locator;
    struct evidence *evidence;
    const struct perf_sample *sample;
};

static struct site *target_of(const struct lbr_reader *reader, size_t index)
{
    return locator_site(reader->locator, perf_branch(reader->sample, index).to, SITE_EXACT);
}

/* Whether a call of `target` can be running `callee` directly. */
static enum reach target_reaches(struct site *target, struct site *callee)
{
    struct code *code = target && callee ? unwind_info_code(target->info) : NULL;
    if (!code)
        return REACH_MAYBE;
    site_rule(target);
    site_rule(callee);
    if (target->function == callee->function)
        return REACH_YES;
    return code_reaches(code, target->address,
                        target->info == callee->info ? callee->address : ADDRESS_ELSEWHERE);
}

/* Whether a call into a library is followed by a frame in the main program with no call between.
 * That is most likely longjmp or a throw, and not a tail call. */
static bool leaves_program(struct site *target, struct site *callee)
{
    if (!target || !callee || !unwind_info_code(target->info) || !unwind_info_code(callee->info))
        return false;
    return object_image(callee->info->object)->has_interpreter &&
           (target->info == callee->info) ==
               code_is_stub(unwind_info_code(target->info), target->address);
}

/* The processor pops its stack on return instructions only. So it still lists the calls that
 * longjmp or an exception ended, and has lost one call for each return from a signal handler. This
 * gives the next call to show, from `index` outward, and adds a gap if calls may be missing before
 * it. */
static size_t next_live_call(const struct lbr_reader *reader, size_t index, struct trace *calls)
{
    struct site *callee = VECTOR_LAST(&calls->frames).site, *target = target_of(reader, index);
    enum reach reach = target_reaches(target, callee);
    if (LIKELY(reach == REACH_YES || (reach == REACH_MAYBE && !leaves_program(target, callee))))
        return index;
    size_t count = perf_branch_count(reader->sample), live = index + 1;
    while (live < count && target_reaches(target_of(reader, live), callee) != REACH_YES)
        live++;
    if ((live < count) == (reach == REACH_MAYBE))
        trace_skip(calls, CAUSE_CHAIN_DEPTH_LIMIT);
    return live < count ? live : index;
}

static void read_calls(const struct lbr_reader *reader, struct trace *calls)
{
    size_t count = perf_branch_count(reader->sample), taken = 0;
    for (; taken < count; taken++) {
        taken = next_live_call(reader, taken, calls);
        struct site *site =
            locator_site(reader->locator, perf_branch(reader->sample, taken).from, SITE_EXACT);
        if (!site)
            break;
        trace_add(calls, site, METHOD_LBR);
    }
    if (VECTOR_LAST(&calls->frames).gap)
        calls->frames.count--;
    struct site *last = VECTOR_LAST(&calls->frames).site;
    bool may_be_full = count >= MIN_CAPACITY && (count & (count - 1)) == 0;
    if (last &&
        (site_rule(last)->flags & RULE_OUTERMOST || evidence_in_start(reader->evidence, last)))
        calls->outcome.end = END_OUTERMOST;
    else if (taken < count)
        trace_cut(calls, CAUSE_UNMAPPED_ADDRESS);
    else if (may_be_full || (last && unwind_info_arch(last->info)))
        trace_cut(calls, CAUSE_CHAIN_DEPTH_LIMIT);
}

/* How many frames, from the innermost, both traces have alike. */
static size_t common_length(const struct trace *calls, const struct trace *found)
{
    size_t length = 1;
    while (length < calls->frames.count && length < found->frames.count &&
           same_call(&calls->frames.items[length], &found->frames.items[length]))
        length++;
    return length;
}

/* Where `found` has the outermost of the calls, if it has it in one place only; else 0. */
static size_t only_overlap(const struct trace *calls, const struct trace *found)
{
    const struct trace_frame *last = &VECTOR_LAST(&calls->frames);
    size_t place = 0;
    for (size_t i = 1; i < found->frames.count; i++) {
        if (!same_call(last, &found->frames.items[i]))
            continue;
        if (place)
            return 0;
        place = i;
    }
    /* With recursion, the one that `found` has may be an inner call. */
    for (const struct trace_frame *call = calls->frames.items + 1; call < last; call++)
        if (call->site == last->site)
            return 0;
    return place;
}

void lbr_merge(struct locator *locator, struct evidence *evidence, const struct perf_sample *sample,
               struct trace *spare, struct trace *trace)
{
    if (!trace->frames.count) {
        /* The kernel gave no user address, but the last call shows the function. */
        struct site *target = perf_branch_count(sample)
                                  ? locator_site(locator, perf_branch(sample, 0).to, SITE_EXACT)
                                  : NULL;
        if (!target)
            return;
        trace_add(trace, target, METHOD_LBR);
    }
    struct trace *calls = spare;
    trace_clear(calls);
    VECTOR_PUSH(&calls->frames, trace->frames.items[0]);
    read_calls(&(struct lbr_reader){.locator = locator, .evidence = evidence, .sample = sample},
               calls);

    size_t common = common_length(calls, trace);
    bool from_dump = trace->frames.items[0].sp;
    if (common == calls->frames.count) {
        if (trace->outcome.end != END_OUTERMOST && calls->outcome.end == END_OUTERMOST &&
            common == trace->frames.count)
            trace->outcome = calls->outcome;
    } else if (common == trace->frames.count) {
        if (trace->outcome.end != END_OUTERMOST)
            trace_continue(trace, calls, common);
    } else if (!from_dump || trace->frames.items[common].gap) {
        /* The calls replace a frame-pointer chain, or a dump from its first gap. They never replace
         * unwind tables, since longjmp and exceptions leave stale calls. */
        size_t overlap = calls->outcome.end == END_OUTERMOST ? 0 : only_overlap(calls, trace);
        if (overlap)
            trace_continue(calls, trace, overlap + 1);
        trace_swap(trace, calls);
    }
}
