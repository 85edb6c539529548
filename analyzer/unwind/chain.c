#include "analyzer/unwind/chain.h"

#include "analyzer/unwind/rules/frame_record.h"
#include "analyzer/unwind/unwind_info.h"

struct chain_reader {
    const struct call_chain *chain;
    struct trace *trace;
    uint32_t next;                 /* The first entry that has not been used. */
    struct site *last;             /* The outermost frame so far; NULL after a gap. */
    enum compiled_records records; /* What the chain itself shows, once that was needed. */
};

static struct site *site_of(const struct call_chain *chain, uint64_t address, enum site_role role)
{
    return locator_site(chain->locator, address & (chain->arch ? chain->arch->code_mask : ~0ULL),
                        role);
}

static struct site *entry_site(const struct call_chain *chain, uint32_t index)
{
    return index < chain->entries.count
               ? site_of(chain, perf_word(chain->entries, index), SITE_RETURN)
               : NULL;
}

static enum record_state record_of(struct site *site)
{
    const struct arch *arch = site ? unwind_info_rule_arch(site->info) : NULL;
    return arch ? frame_record_state(arch, site_rule(site)) : RECORD_UNKNOWN;
}

static void add(struct chain_reader *reader, struct site *site, enum frame_method method)
{
    bool unverified = site && site->role == SITE_RETURN && site->call == CALL_UNREADABLE;
    trace_add(reader->trace, site, unverified ? METHOD_UNVERIFIED : method);
    reader->last = site;
}

/* Whether the rule finds the return address where the call put it. */
static bool returns_by_link(const struct arch *arch, const struct unwind_rule *rule)
{
    return rule_is_known(rule) && rule->return_slot == arch->link_slot &&
           !rule_saved(rule, rule->return_slot);
}

/* Once a function has made a call, the link register points into the function itself. */
static bool link_is_caller(const struct chain_reader *reader, struct site *link)
{
    return !evidence_same_function(link, reader->last) &&
           evidence_reaches(reader->chain->evidence, link, reader->last) != REACH_NO;
}

static void take_link_register(struct chain_reader *reader)
{
    const struct call_chain *chain = reader->chain;
    struct site *leaf = reader->last;
    if (!leaf || !unwind_info_rule_arch(leaf->info) ||
        !register_is_known(chain->registers, chain->arch->link_slot))
        return;
    struct site *link =
        site_of(chain, chain->registers->values[chain->arch->link_slot], SITE_RETURN);
    if (!site_is_return_address(link))
        return;
    if (returns_by_link(chain->arch, site_rule(leaf)) ||
        (link != entry_site(chain, reader->next) && link_is_caller(reader, link)))
        add(reader, link, METHOD_LINK_REGISTER);
}

static void note_jump(void *sink, uint64_t target, uint64_t return_address)
{
    (void)target;
    (void)return_address;
    *(bool *)sink = true;
}

/* Finds the one frame that is missing between the last frame and `outer`. If outer's call is
 * direct, and its target calls the last frame's function and makes no tail call, then the target is
 * that frame. */
static struct site *only_caller(const struct chain_reader *reader, struct site *outer)
{
    struct evidence *evidence = reader->chain->evidence;
    if (!site_is_return_address(outer) || evidence_leads_elsewhere(evidence, outer))
        return NULL;
    struct site *between = site_at(outer->info, outer->call_target, SITE_FUNCTION);
    struct call_found call = evidence_calls(evidence, between, reader->last);
    bool jumps = false;
    if (call.reach == REACH_YES)
        code_each_callee(unwind_info_code(outer->info), outer->call_target, CALLEES_TAIL, note_jump,
                         &jumps);
    return call.reach == REACH_YES && !jumps ? call.site : NULL;
}

/* After the sampled address, the ppc64 kernel lists the link register, and then the stack slot
 * where the innermost frame saves that register. Which of the two holds the caller depends on how
 * far the function's prologue or epilogue has come. */
static void take_listed_link_register(struct chain_reader *reader)
{
    const struct call_chain *chain = reader->chain;
    struct site *link = entry_site(chain, reader->next);
    const struct unwind_rule *rule = reader->last ? site_rule(reader->last) : NULL;
    if (!rule || !rule_is_known(rule)) {
        reader->next += link == entry_site(chain, reader->next + 1) ||
                        !site_is_return_address(link) || evidence_same_function(link, reader->last);
        return;
    }
    bool has_frame = rule->cfa.kind != VALUE_REGISTER || rule->cfa.offset;
    reader->next++;
    if (has_frame && record_of(reader->last) == RECORD_PRESENT)
        return;
    reader->next += has_frame;
    if (site_is_return_address(link) &&
        (returns_by_link(chain->arch, rule) || link_is_caller(reader, link))) {
        add(reader, link, METHOD_LINK_REGISTER);
        return;
    }
    struct site *caller = only_caller(reader, entry_site(chain, reader->next));
    if (caller) {
        add(reader, caller, METHOD_ANALYZED);
    } else {
        trace_skip(reader->trace, CAUSE_NO_FRAME_POINTER);
        reader->last = NULL;
    }
}

static void take_exact(struct chain_reader *reader, enum frame_method method)
{
    const struct call_chain *chain = reader->chain;
    add(reader, site_of(chain, perf_word(chain->entries, reader->next++), SITE_EXACT), method);
    if (chain->arch && chain->arch->chain_lists_link_register)
        take_listed_link_register(reader);
    else if (chain->arch && method == METHOD_SAMPLED)
        take_link_register(reader);
}

/* The last frame has no frame record, so the frame pointer held either the record of a frame
 * further out, or any other number that happened to point at a stale return address. Tells whether
 * `caller` looks like the former. */
static bool record_is_plausible(const struct chain_reader *reader, struct site *caller)
{
    const struct call_chain *chain = reader->chain;
    if (caller->call == CALL_UNREADABLE ||
        (caller->call == CALL_DIRECT && evidence_target_keeps_record(chain->evidence, caller)))
        return true;
    struct site *next = entry_site(chain, reader->next + 1);
    if (record_of(caller) == RECORD_PRESENT &&
        evidence_reaches(chain->evidence, next, caller) != REACH_NO)
        return true;
    /* A call by pointer or through a stub may have led to a function that does keep a record. */
    const struct arch *arch = unwind_info_rule_arch(reader->last->info);
    return arch && evidence_leads_elsewhere(chain->evidence, caller) &&
           (!rule_saved(site_rule(reader->last), arch->fp_slot) ||
            evidence_starts_thread(chain->evidence, caller, NULL));
}

/* A bytecode handler without a frame record runs for an interpreter frame, which the kernel passed
 * over. All those frames have one return address, so one from further out in the chain will do. */
static struct site *interpreter_of_handler(const struct chain_reader *reader)
{
    const struct call_chain *chain = reader->chain;
    if (!chain->has_generated_code || site_rule(reader->last)->trust == TRUST_EXACT ||
        evidence_runtime(chain->evidence, reader->last).role != CODE_HANDLER)
        return NULL;
    for (uint32_t i = reader->next; i < chain->entries.count; i++) {
        struct site *site = entry_site(chain, i);
        if (!site_is_return_address(site))
            break;
        if (site_rule(site)->trust != TRUST_EXACT &&
            evidence_runtime(chain->evidence, site).role == CODE_INTERPRETER)
            return site;
    }
    return NULL;
}

/* Older versions of Go switch stacks in functions without a frame record. All other Go functions
 * that make calls have one, so exactly one frame is missing. The exception is a call of morestack,
 * which comes before its caller's record. */
static struct site *caller_of_stack_switch(const struct chain_reader *reader, struct site *outer)
{
    struct site *caller = only_caller(reader, outer);
    if (!caller)
        return NULL;
    return caller->role == SITE_RETURN && record_of(caller) == RECORD_PRESENT ? caller : NULL;
}

/* The runtime, if the site is in compiled code that has frame records only by option. */
static const struct runtime *runtime_with_option(const struct call_chain *chain, struct site *site)
{
    if (!site || site->info->object->kind != OBJECT_JIT)
        return NULL;
    struct runtime_code code = evidence_runtime(chain->evidence, site);
    return code.role == CODE_COMPILED && code.runtime->records_by_option ? code.runtime : NULL;
}

/* Without records, a compiled frame gets into a chain only as the leaf or as the caller of other
 * code. So several in a row show that they have records. */
static enum compiled_records records_by_chain(const struct call_chain *chain)
{
    enum {
        /* Two come about whenever a stale pointer leads to a frame that compiled code called. */
        MIN_RUN = 3
    };
    unsigned run = 0;
    for (uint32_t i = 0; i < chain->entries.count && run < MIN_RUN; i++)
        run = runtime_with_option(chain, entry_site(chain, i)) ? run + 1 : 0;
    return run == MIN_RUN ? RECORDS_KEPT : RECORDS_NOT_KEPT;
}

/* As record_of(), but compiled code that may lack records needs evidence of them. */
static enum record_state record_of_callee(struct chain_reader *reader)
{
    struct site *callee = reader->last;
    if (!runtime_with_option(reader->chain, callee) || rule_is_known(site_rule(callee)))
        return record_of(callee);
    reader->records = reader->records ?: callee->info->process.records ?: records_by_chain(reader->chain);
    return reader->records == RECORDS_KEPT ? RECORD_UNKNOWN : RECORD_ABSENT;
}

static bool is_return_barrier(const struct chain_reader *reader, struct site *caller)
{
    return reader->last && reader->last->info == caller->info &&
           caller->info->object->kind == OBJECT_JIT &&
           evidence_runtime(reader->chain->evidence, caller).role == CODE_RETURN_BARRIER;
}

/* False if the entry is no caller. */
static bool take_caller(struct chain_reader *reader, struct site *caller)
{
    struct evidence *evidence = reader->chain->evidence;
    struct site *callee = reader->last;
    enum record_state record = record_of_callee(reader);
    bool switched_stacks = record != RECORD_PRESENT && evidence_switched_stacks(evidence, callee);
    /* A function's address is the most common thing that a stray pointer leads to. */
    if (!site_is_return_address(caller) ||
        (site_is_entry_stub(caller) && record != RECORD_PRESENT && !switched_stacks))
        return false;
    if (is_return_barrier(reader, caller)) {
        if (!VECTOR_LAST(&reader->trace->frames).gap)
            trace_skip(reader->trace, CAUSE_VIRTUAL_THREAD);
        reader->last = NULL;
        return true;
    }
    struct site *between = record != RECORD_ABSENT ? NULL
                           : switched_stacks       ? caller_of_stack_switch(reader, caller)
                                                   : interpreter_of_handler(reader);
    if (between) {
        add(reader, between, METHOD_ANALYZED);
        callee = between;
        record = RECORD_PRESENT;
    }
    enum reach reach = evidence_reaches(evidence, caller, callee);
    bool after_signal = callee && site_rule(callee)->flags & RULE_SIGNAL;
    bool is_adjacent = reach != REACH_NO && !after_signal;
    /* Newer kernels also unwind by tables, through functions that never have a record. */
    if (record == RECORD_ABSENT)
        is_adjacent = reach == REACH_YES && !evidence_target_keeps_record(evidence, caller);
    if (!is_adjacent) {
        if (record == RECORD_ABSENT && !switched_stacks && !record_is_plausible(reader, caller))
            return false;
        if (!VECTOR_LAST(&reader->trace->frames).gap)
            trace_skip(reader->trace, CAUSE_NO_FRAME_POINTER);
    }
    add(reader, caller, METHOD_CHAIN);
    return true;
}

static bool is_outermost(const struct chain_reader *reader)
{
    struct site *last = reader->last;
    return last && (site_rule(last)->flags & RULE_OUTERMOST || site_is_entry_stub(last));
}

/* A chain that reaches the C library's start-up code counts as complete. That code rarely keeps
 * frame pointers, and the frames above it say nothing about the program. */
static bool ends_in_start(const struct chain_reader *reader, struct site *last, struct site *inner)
{
    const struct call_chain *chain = reader->chain;
    if (!last || last->role != SITE_RETURN)
        return false;
    if (evidence_starts_thread(chain->evidence, last, inner))
        return true;
    /* Names are slow to look up, so chains that end in garbage are not asked about. Go's always do
     * where C started the thread. */
    bool ends_cleanly = reader->next >= chain->entries.count ||
                        !perf_word(chain->entries, reader->next) ||
                        (inner && site_rule(inner)->flags & RULE_IMPLICIT_RECORD);
    return ends_cleanly && !chain->at_limit &&
           (evidence_in_start(chain->evidence, last) ||
            unwind_info_in_entry_point(last->info, site_instruction(last)));
}

/* Whether a frame in this object that was not recognized as outermost must have a caller. In a
 * missing binary or in generated code, a thread's root cannot be recognized. */
static bool must_have_caller(struct unwind_info *info)
{
    return unwind_info_arch(info) || info->object->kind == OBJECT_VDSO;
}

static void finish(const struct chain_reader *reader)
{
    const struct call_chain *chain = reader->chain;
    struct trace *trace = reader->trace;
    if (VECTOR_LAST(&trace->frames).gap)
        trace->frames.count--;
    const struct trace_frame *last = &VECTOR_LAST(&trace->frames);
    struct site *inner = trace->frames.count > 1 && !last[-1].gap ? last[-1].site : NULL;
    bool dropped = reader->next < chain->entries.count;
    enum record_state record = record_of(last->site);
    if (is_outermost(reader) || ends_in_start(reader, last->site, inner))
        trace->outcome.end = END_OUTERMOST;
    else if (!dropped && chain->at_limit)
        trace_cut(trace, CAUSE_CHAIN_DEPTH_LIMIT);
    else if (evidence_switched_stacks(chain->evidence, last->site))
        trace_cut(trace, CAUSE_GOROUTINE_STACK);
    else if (!dropped && record == RECORD_PRESENT)
        trace_cut(trace, CAUSE_STACK_UNREADABLE);
    else if (dropped && record == RECORD_PRESENT && !entry_site(chain, reader->next))
        trace_cut(trace, CAUSE_UNMAPPED_ADDRESS);
    else if (dropped || (last->site && must_have_caller(last->site->info)))
        trace_cut(trace, CAUSE_NO_FRAME_POINTER);
}

void chain_check(const struct call_chain *chain, struct trace *trace)
{
    struct chain_reader reader = {.chain = chain, .trace = trace};
    trace_clear(trace);
    take_exact(&reader, METHOD_SAMPLED);
    while (reader.next < chain->entries.count && !is_outermost(&reader)) {
        uint64_t entry = perf_word(chain->entries, reader.next);
        if (entry >= PERF_CONTEXT_MAX) {
            if (++reader.next < chain->entries.count)
                take_exact(&reader, METHOD_SIGNAL);
        } else if (take_caller(&reader, site_of(chain, entry, SITE_RETURN))) {
            reader.next++;
        } else {
            break;
        }
    }
    finish(&reader);
}
