#include "analyzer/unwind/chain.h"

#include "analyzer/unwind/rules/frame_record.h"
#include "analyzer/unwind/unwind_info.h"

struct reading {
    const struct chain *chain;
    struct trace *trace;
    uint32_t next;
    struct site *last; /* The outermost frame so far; NULL after a gap. */
};

static struct site *site_of(const struct chain *chain, uint64_t address, enum site_role role)
{
    return locator_site(chain->locator, address & (chain->arch ? chain->arch->code_mask : ~0ULL),
                        role);
}

static struct site *entry_site(const struct chain *chain, uint32_t index)
{
    return index < chain->entries.count
               ? site_of(chain, perf_word(chain->entries, index), SITE_RETURN)
               : NULL;
}

static enum record_state record_of(struct site *site)
{
    const struct arch *arch = site ? unwind_info_arch(site->info) : NULL;
    return arch ? frame_record_state(arch, site_rule(site)) : RECORD_UNKNOWN;
}

static void add(struct reading *reading, struct site *site, enum frame_method method)
{
    bool unverified = site && site->role == SITE_RETURN && site->call == CALL_UNREADABLE;
    trace_add(reading->trace, site, unverified ? METHOD_UNVERIFIED : method);
    reading->last = site;
}

/* Whether the rule finds the return address where the call put it. */
static bool returns_by_link(const struct arch *arch, const struct unwind_rule *rule)
{
    return rule->method != METHOD_NONE && rule->return_slot == arch->link_slot &&
           !rule_saved(rule, rule->return_slot);
}

/* Once a function has made a call, the link register points into the function itself. */
static bool link_is_caller(const struct reading *reading, struct site *link)
{
    return !evidence_same_function(link, reading->last) &&
           evidence_reaches(reading->chain->evidence, link, reading->last) != REACH_NO;
}

static void take_link_register(struct reading *reading)
{
    const struct chain *chain = reading->chain;
    struct site *leaf = reading->last;
    if (!leaf || !unwind_info_arch(leaf->info) ||
        !register_is_known(chain->registers, chain->arch->link_slot))
        return;
    struct site *link =
        site_of(chain, chain->registers->values[chain->arch->link_slot], SITE_RETURN);
    if (!site_is_return_address(link))
        return;
    if (returns_by_link(chain->arch, site_rule(leaf)) ||
        (link != entry_site(chain, reading->next) && link_is_caller(reading, link)))
        add(reading, link, METHOD_LINK_REGISTER);
}

static void note_jump(void *sink, uint64_t target, uint64_t return_address)
{
    (void)target;
    (void)return_address;
    *(bool *)sink = true;
}

/* Exactly one frame is missing under `outer`. If that call is direct, and its function calls the
 * last frame's and jumps to no other, then that function is the one. */
static struct site *only_caller(const struct reading *reading, struct site *outer)
{
    struct evidence *evidence = reading->chain->evidence;
    if (!site_is_return_address(outer) || evidence_leads_elsewhere(evidence, outer))
        return NULL;
    struct site *between = site_at(outer->info, outer->call_target, SITE_FUNCTION);
    struct call_found call = evidence_calls(evidence, between, reading->last);
    bool jumps = false;
    if (call.reach == REACH_YES)
        code_each_callee(unwind_info_code(outer->info), outer->call_target, CALLEES_TAIL, note_jump,
                         &jumps);
    return call.reach == REACH_YES && !jumps ? call.site : NULL;
}

/* The ppc64 kernel lists the link register, and then the place where the innermost frame on the
 * stack saves it. Which of them holds a caller depends on how far the function has come. */
static void take_ppc64_start(struct reading *reading)
{
    const struct chain *chain = reading->chain;
    struct site *link = entry_site(chain, reading->next);
    const struct unwind_rule *rule = reading->last ? site_rule(reading->last) : NULL;
    if (!rule || rule->method == METHOD_NONE) {
        reading->next += link == entry_site(chain, reading->next + 1) ||
                         !site_is_return_address(link) ||
                         evidence_same_function(link, reading->last);
        return;
    }
    bool has_frame = rule->cfa.kind != VALUE_REGISTER || rule->cfa.offset;
    reading->next++;
    if (has_frame && record_of(reading->last) == RECORD_PRESENT)
        return;
    reading->next += has_frame;
    if (site_is_return_address(link) &&
        (returns_by_link(chain->arch, rule) || link_is_caller(reading, link))) {
        add(reading, link, METHOD_LINK_REGISTER);
        return;
    }
    struct site *caller = only_caller(reading, entry_site(chain, reading->next));
    if (caller) {
        add(reading, caller, METHOD_ANALYZED);
    } else {
        trace_skip(reading->trace, CAUSE_NO_FRAME_POINTER);
        reading->last = NULL;
    }
}

static void take_exact(struct reading *reading, enum frame_method method)
{
    const struct chain *chain = reading->chain;
    add(reading, site_of(chain, perf_word(chain->entries, reading->next++), SITE_EXACT), method);
    if (chain->arch && chain->arch->isa == ISA_PPC64)
        take_ppc64_start(reading);
    else if (chain->arch && method == METHOD_SAMPLED)
        take_link_register(reading);
}

/* The last frame has no record, so the register held either the record of a frame further out or
 * any other number, which may have pointed at a stale return address. */
static bool record_is_plausible(const struct reading *reading, struct site *caller)
{
    const struct chain *chain = reading->chain;
    if (caller->call == CALL_UNREADABLE ||
        (caller->call == CALL_DIRECT && evidence_target_keeps_record(chain->evidence, caller)))
        return true;
    struct site *next = entry_site(chain, reading->next + 1);
    if (record_of(caller) == RECORD_PRESENT &&
        evidence_reaches(chain->evidence, next, caller) != REACH_NO)
        return true;
    /* A call by pointer or through a stub may have led to a function that does keep a record. */
    return evidence_leads_elsewhere(chain->evidence, caller) &&
           (!rule_saved(site_rule(reading->last), unwind_info_arch(reading->last->info)->fp_slot) ||
            evidence_starts_thread(chain->evidence, caller, NULL));
}

/* False if the entry is no caller. */
static bool take_caller(struct reading *reading, struct site *caller)
{
    struct evidence *evidence = reading->chain->evidence;
    struct site *callee = reading->last;
    enum record_state record = record_of(callee);
    /* A function's address is the most common thing that a stray pointer leads to. */
    if (!site_is_return_address(caller) || (site_is_entry_stub(caller) && record != RECORD_PRESENT))
        return false;
    enum reach reach = evidence_reaches(evidence, caller, callee);
    bool after_signal = callee && site_rule(callee)->flags & RULE_SIGNAL;
    bool is_adjacent = reach != REACH_NO && !after_signal;
    /* Newer kernels also unwind by tables, through functions that never have a record. */
    if (record == RECORD_ABSENT)
        is_adjacent = reach == REACH_YES && !evidence_target_keeps_record(evidence, caller);
    if (!is_adjacent) {
        if (record == RECORD_ABSENT && !record_is_plausible(reading, caller))
            return false;
        if (!VECTOR_LAST(&reading->trace->frames).gap)
            trace_skip(reading->trace, CAUSE_NO_FRAME_POINTER);
    }
    add(reading, caller, METHOD_CHAIN);
    return true;
}

static bool is_outermost(const struct reading *reading)
{
    struct site *last = reading->last;
    return last && (site_rule(last)->flags & RULE_OUTERMOST || site_is_entry_stub(last));
}

/* The C library's own start-up code rarely keeps frame pointers, and no one misses it. */
static bool ends_in_start(const struct reading *reading, struct site *last, struct site *inner)
{
    const struct chain *chain = reading->chain;
    if (!last || last->role != SITE_RETURN)
        return false;
    if (evidence_starts_thread(chain->evidence, last, inner))
        return true;
    /* Names are slow to look up, so chains that end in garbage are not asked about. */
    bool ends_cleanly =
        reading->next >= chain->entries.count || !perf_word(chain->entries, reading->next);
    return ends_cleanly && !chain->at_limit &&
           (evidence_in_start(chain->evidence, last) ||
            unwind_info_is_entry(last->info, site_instruction(last)));
}

/* Of a frame that was not found to be the outermost. In other unreadable code it may still be. */
static bool must_have_caller(struct unwind_info *info)
{
    return unwind_info_arch(info) || info->object->kind == OBJECT_VDSO;
}

static void finish(const struct reading *reading)
{
    const struct chain *chain = reading->chain;
    struct trace *trace = reading->trace;
    if (VECTOR_LAST(&trace->frames).gap)
        trace->frames.count--;
    const struct trace_frame *last = &VECTOR_LAST(&trace->frames);
    struct site *inner = trace->frames.count > 1 && !last[-1].gap ? last[-1].site : NULL;
    bool dropped = reading->next < chain->entries.count;
    enum record_state record = record_of(last->site);
    if (is_outermost(reading) || ends_in_start(reading, last->site, inner))
        trace->outcome.end = END_OUTERMOST;
    else if (!dropped && chain->at_limit)
        trace_cut(trace, CAUSE_CHAIN_DEPTH_LIMIT);
    else if (!dropped && record == RECORD_PRESENT)
        trace_cut(trace, CAUSE_STACK_UNREADABLE);
    else if (dropped && record == RECORD_PRESENT && !entry_site(chain, reading->next))
        trace_cut(trace, CAUSE_UNMAPPED_ADDRESS);
    else if (dropped || (last->site && must_have_caller(last->site->info)))
        trace_cut(trace, CAUSE_NO_FRAME_POINTER);
}

void chain_check(const struct chain *chain, struct trace *trace)
{
    struct reading reading = {chain, trace};
    trace_clear(trace);
    take_exact(&reading, METHOD_SAMPLED);
    while (reading.next < chain->entries.count && !is_outermost(&reading)) {
        uint64_t entry = perf_word(chain->entries, reading.next);
        if (entry >= PERF_CONTEXT_MAX) {
            if (++reading.next < chain->entries.count)
                take_exact(&reading, METHOD_SIGNAL);
        } else if (take_caller(&reading, site_of(chain, entry, SITE_RETURN))) {
            reading.next++;
        } else {
            break;
        }
    }
    finish(&reading);
}
