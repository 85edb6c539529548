#include "analyzer/unwind/dump/leaf.h"

#include "analyzer/unwind/unwind_info.h"

/* The skid is a few dozen instructions at most. Wider bounds would find a caller for more samples,
 * and a wrong one for more. */
enum {
    NEAR_FRAMES = 4, /* How many calls or returns it can span. */
    NEAR_BYTES = 80, /* How much straight code it can span. */
};

/* How many of the innermost frames the skid may have touched. */
static size_t near_frames(const struct trace *found)
{
    size_t count = 0;
    while (count < found->frames.count && count < NEAR_FRAMES && found->frames.items[count].site &&
           !found->frames.items[count].gap)
        count++;
    return count;
}

/* The return site of the last call that comes shortly before a site, or NULL. */
static struct site *last_call(struct site *site)
{
    struct code *code = unwind_info_code(site->info);
    uint64_t last = code ? code_last_call(code, site_instruction(site)) : 0;
    return last && site->address - last < NEAR_BYTES ? site_at(site->info, last, SITE_RETURN)
                                                     : NULL;
}

/* Whether a site is so near its function's start that the function may have been called during the
 * skid, after the leaf had returned. */
static bool was_just_entered(struct site *site)
{
    struct range function;
    if (!site || !unwind_info_function_at(site->info, site_instruction(site), &function))
        return true;
    return site->address - function.start < NEAR_BYTES && !last_call(site);
}

/* Whether the frame at `index` may be younger than the sample: it was just entered, and its caller
 * also calls the leaf. */
static bool may_predate(struct evidence *evidence, struct site *leaf, const struct trace *found,
                        size_t index)
{
    return index + 1 < near_frames(found) && was_just_entered(found->frames.items[index].site) &&
           evidence_calls(evidence, found->frames.items[index + 1].site, leaf).reach == REACH_YES;
}

/* The leaf may have returned during the skid. Finds the innermost frame that calls it, and gives
 * the site of that call; NULL if there is none, or more than one explanation. */
static struct site *find_caller(struct evidence *evidence, struct site *leaf,
                                const struct trace *found, size_t *index)
{
    for (*index = 0; *index < near_frames(found); ++*index) {
        const struct trace_frame *frame = &found->frames.items[*index];
        if (*index && frame->method == METHOD_SIGNAL)
            break;
        struct site *calls[] = {frame->site->role == SITE_RETURN ? frame->site : NULL,
                                last_call(frame->site)};
        for (size_t i = 0; i < COUNT_OF(calls); i++)
            if (evidence_reaches(evidence, calls[i], leaf) == REACH_YES)
                return evidence_may_lie_between(evidence, calls[i], leaf) ? NULL : calls[i];
        struct call_found call = evidence_calls_without_jumps(evidence, frame->site, leaf);
        /* For a frame with an exact address, tail calls were followed just above. */
        if (call.reach == REACH_NO && frame->site->role == SITE_FUNCTION)
            call = evidence_calls(evidence, frame->site, leaf);
        /* More than one function may have returned. */
        if (evidence_leads_to(evidence, frame->site, leaf))
            break;
        if (call.reach == REACH_YES)
            return may_predate(evidence, leaf, found, *index) ? NULL : call.site;
    }
    return NULL;
}

/* For a leaf in another object. A call through the PLT does not show where it led, so only the most
 * recent one is accepted as the leaf's. */
static struct site *find_library_call(struct evidence *evidence, struct site *leaf,
                                      const struct trace *found, size_t *index)
{
    for (*index = 0; *index < near_frames(found); ++*index) {
        struct site *site = found->frames.items[*index].site;
        struct call_found call = evidence_calls_without_jumps(evidence, site, leaf);
        if (call.reach == REACH_MAYBE && site->role == SITE_FUNCTION)
            return call.site;
        struct site *returned_to = last_call(site);
        if (call.reach == REACH_MAYBE && site_is_return_address(returned_to) &&
            returned_to->call == CALL_DIRECT &&
            code_is_stub(unwind_info_code(site->info), returned_to->call_target))
            return returned_to;
        if (*index || !was_just_entered(site))
            break;
    }
    return NULL;
}

/* Where no function bounds are known, as in a missing binary, two nearby addresses are taken to be
 * in one function. */
static bool is_near_in_unknown_code(const struct site *leaf, const struct site *site)
{
    struct range function;
    return leaf && leaf->info == site->info && site->role == SITE_EXACT &&
           site->address - leaf->address + NEAR_BYTES <= 2ULL * NEAR_BYTES &&
           !unwind_info_function_at(leaf->info, leaf->address, &function);
}

/* Whether two sites run in the same stack frame: they are in one function, or one's function jumps
 * to the other's. */
static bool share_frame(struct evidence *evidence, struct site *leaf, struct site *site)
{
    if (evidence_same_function(leaf, site) || is_near_in_unknown_code(leaf, site))
        return true;
    struct code *code = leaf && leaf->info == site->info ? unwind_info_code(leaf->info) : NULL;
    return code && evidence_calls_without_jumps(evidence, site, leaf).reach == REACH_NO &&
           (code_reaches(code, evidence_function_site(leaf)->address, site_instruction(site)) ==
                REACH_YES ||
            (code_reaches(code, evidence_function_site(site)->address, leaf->address) ==
                 REACH_YES &&
             !evidence_leads_to(evidence, site, leaf)));
}

static void place_under_gap(const struct trace *found, struct trace *trace)
{
    const struct trace_frame *frames = found->frames.items;
    size_t first = was_just_entered(frames[0].site);
    if (first < found->frames.count && frames[first].gap)
        first++;
    if (first < found->frames.count) {
        trace_skip(trace, CAUSE_PRECISE_SKID);
        trace_continue(trace, found, first);
    } else {
        trace_cut(trace, CAUSE_PRECISE_SKID);
    }
}

static void place(struct evidence *evidence, struct site *leaf, const struct trace *found,
                  struct trace *trace)
{
    size_t index;
    bool crossed_signal = false;
    for (index = 0; index < near_frames(found); index++) {
        crossed_signal |= found->frames.items[index].method == METHOD_SIGNAL;
        if (!share_frame(evidence, leaf, found->frames.items[index].site))
            continue;
        /* The leaf's function may be the one that the signal interrupted, or may have run in the
         * handler too. */
        if (crossed_signal) {
            trace_add(trace, leaf, METHOD_SAMPLED);
            trace_cut(trace, CAUSE_PRECISE_SKID);
            return;
        }
        trace_continue(trace, found, index);
        trace->frames.items[0].site = leaf;
        trace->frames.items[0].method = METHOD_SAMPLED;
        return;
    }
    trace_add(trace, leaf, METHOD_SAMPLED);
    struct site *caller = !leaf ? NULL
                                : find_caller(evidence, leaf, found, &index)
                                      ?: find_library_call(evidence, leaf, found, &index);
    if (!caller) {
        place_under_gap(found, trace);
        return;
    }
    trace_continue(trace, found, index);
    trace->frames.items[1].site = caller;
    trace->frames.items[1].method = METHOD_REPAIRED;
}

void place_leaf(struct evidence *evidence, struct site *leaf, const struct trace *found,
                struct trace *trace)
{
    trace_clear(trace);
    place(evidence, leaf, found, trace);
    trace->outcome.skid = true;
}
