#include "analyzer/unwind/dump/skid.h"

#include "analyzer/unwind/dump/leaf.h"
#include "analyzer/unwind/unwind_info.h"

enum {
    /* The search for a return address covers perf's default dump of 8 KB. */
    SCANNED_WORDS = 1024,
    /* Each one costs several walks, and those further up are ever more likely to be stale. */
    TRIED_ADDRESSES = 8,
    /* A return address this few bytes above the stack pointer is tried even where its call does not
     * seem to lead to the leaf: the thread may have entered a small function since. */
    SMALL_FRAME = 256,
};

/* The search for where the thread really stood when its stack was taken. */
struct skid_search {
    struct dump_walk walk;
    const struct registers *registers;
    struct site *leaf;
    struct site *function; /* The function that is being tried. */
    struct site *caller;   /* If set, the walk must find it next. */
    enum reach min_reach;  /* Otherwise, how surely the caller's call must reach `function`. */
    struct trace *found;
};

/* Whether the walk probably missed a frame: the caller's call only may reach the leaf by jumps,
 * while the function that it calls has a call of the leaf. */
static bool passes_over_caller(struct evidence *evidence, const struct trace *trace)
{
    if (trace->frames.count < 2 || trace->frames.items[1].gap)
        return false;
    struct site *leaf = trace->frames.items[0].site, *caller = trace->frames.items[1].site;
    return caller->role == SITE_RETURN && evidence_reaches(evidence, caller, leaf) == REACH_MAYBE &&
           evidence_may_lie_between(evidence, caller, leaf);
}

static bool try_rule(void *context, const struct unwind_rule *rule)
{
    struct skid_search *search = context;
    search->walk.first_rule = rule;
    walk_stack(&search->walk, search->function, search->registers, search->found);
    if (!walk_is_confirmed(search->found))
        return false;
    struct site *caller = search->found->frames.items[1].site;
    if (search->caller)
        return caller == search->caller;
    if (passes_over_caller(search->walk.evidence, search->found))
        return false;
    return caller->role != SITE_RETURN ||
           evidence_reaches(search->walk.evidence, caller, search->function) >= search->min_reach;
}

static bool try_function(struct skid_search *search, struct site *function, struct site *caller)
{
    search->function = function;
    search->caller = caller;
    return unwind_info_any_rule(function->info, function->address, try_rule, search);
}

/* Walks on the assumption that the thread stood within the call that returns to `caller`. `sp` is
 * the caller's stack pointer, or 0 if that is not known. */
static bool try_return_address(struct skid_search *search, struct site *caller, uint64_t sp)
{
    if (caller->call == CALL_DIRECT &&
        try_function(search, site_at(caller->info, caller->call_target, SITE_FUNCTION), caller))
        return true;
    /* A direct call's function has just been tried, so only one that it jumped to is left. */
    if (!sp || (sp - search->walk.dump.start > SMALL_FRAME &&
                !evidence_leads_elsewhere(search->walk.evidence, caller) &&
                evidence_reaches(search->walk.evidence, caller, search->leaf) == REACH_NO))
        return false;
    const struct arch *arch = search->walk.dump.arch;
    struct registers registers = *search->registers;
    registers.known &= arch->callee_saved;
    register_set(&registers, arch->sp_slot, sp);
    search->walk.first_rule = NULL;
    walk_stack(&search->walk, caller, &registers, search->found);
    return walk_is_confirmed(search->found);
}

static struct site *return_site(const struct dump_walk *walk, uint64_t word)
{
    struct site *site = locator_site(walk->locator, word & walk->dump.arch->code_mask, SITE_RETURN);
    bool follows_call =
        site_is_return_address(site) && !site_is_entry_stub(site) && site->call != CALL_UNREADABLE;
    return follows_call ? site : NULL;
}

static bool try_other_functions(struct skid_search *search)
{
    const struct stack_dump *dump = &search->walk.dump;
    const struct arch *arch = dump->arch;
    if (register_is_known(search->registers, arch->link_slot)) {
        struct site *link = return_site(&search->walk, search->registers->values[arch->link_slot]);
        if (link && (try_return_address(search, link, dump->start) ||
                     try_function(
                         search, site_at(link->info, site_instruction(link), SITE_FUNCTION), NULL)))
            return true;
    }
    uint64_t word, address = dump->start;
    for (unsigned scanned = 0, tried = 0;
         scanned < SCANNED_WORDS && tried < TRIED_ADDRESSES &&
         stack_load(dump, address, arch->word_size, &word) == STEP_OK;
         scanned++) {
        address += arch->word_size;
        struct site *caller = return_site(&search->walk, word);
        if (!caller)
            continue;
        tried++;
        if (try_return_address(search, caller, arch->link_slot == NO_SLOT ? address : 0))
            return true;
    }
    return false;
}

static bool lacks_leaf_caller(const struct trace *trace)
{
    return trace->frames.count < 2 || trace->frames.items[1].gap;
}

/* Tries, from the strongest evidence to the weakest: another row of the leaf's function, under a
 * call that surely reaches it; another function; another row under a call that may reach it. False
 * if no walk is confirmed. */
static bool repair(struct skid_search *search, struct trace *trace)
{
    search->min_reach = REACH_YES;
    if (try_function(search, search->leaf, NULL)) {
        trace_swap(trace, search->found);
        return true;
    }
    search->min_reach = REACH_MAYBE;
    /* Stale return addresses give confirmed walks too, so a frame of the walk must be shown to have
     * called the leaf. */
    if (try_other_functions(search)) {
        place_leaf(search->walk.evidence, search->leaf, search->found, trace);
        if (!lacks_leaf_caller(trace))
            return true;
    }
    if (!try_function(search, search->leaf, NULL))
        return false;
    trace_swap(trace, search->found);
    return true;
}

void skid_mark_unproven_caller(struct evidence *evidence, struct trace *trace)
{
    if (lacks_leaf_caller(trace))
        return;
    struct site *leaf = trace->frames.items[0].site, *caller = trace->frames.items[1].site;
    if (caller->role != SITE_RETURN || !site_is_return_address(caller))
        return;
    bool is_open = caller->call == CALL_INDIRECT || caller->is_synthetic ||
                   (trace->outcome.skid && caller->info != leaf->info) ||
                   evidence_may_lie_between(evidence, caller, leaf);
    if (!is_open || !evidence_may_have_returned(evidence, leaf))
        return;
    VECTOR_RESERVE(&trace->frames, trace->frames.count + 1);
    struct trace_frame *frames = trace->frames.items;
    memmove(frames + 2, frames + 1, (trace->frames.count++ - 1) * sizeof *frames);
    frames[1] = (struct trace_frame){.site = leaf, .gap = CAUSE_PRECISE_SKID};
}

void skid_walk(const struct dump_walk *walk, struct site *leaf, const struct registers *registers,
               struct trace *spare, struct trace *trace)
{
    struct skid_search search = {
        .walk = *walk, .registers = registers, .leaf = leaf, .found = spare};
    search.walk.verifies_start = true;
    walk_stack(&search.walk, leaf, registers, trace);
    bool first_step_failed = trace->frames.count == 1 && trace->outcome.end == END_CUT &&
                             trace->outcome.cause != CAUSE_STACK_DUMP_TOO_SMALL;
    bool failed_early = trace->outcome.bad_caller && trace->frames.count <= VERIFIED_STEPS;
    if (!rule_is_known(site_rule(leaf)) ||
        !(failed_early || first_step_failed || passes_over_caller(walk->evidence, trace)))
        return;

    struct trace_frame first = trace->frames.items[0];
    struct trace_outcome failure = trace->outcome;
    if (repair(&search, trace)) {
        if (!lacks_leaf_caller(trace))
            trace->frames.items[1].method = METHOD_REPAIRED;
        trace->outcome.skid = true;
        return;
    }
    trace_clear(trace);
    VECTOR_PUSH(&trace->frames, first);
    trace->outcome = failure;
    if (!first_step_failed || !trace_ran_out(&failure))
        trace->outcome =
            (struct trace_outcome){.end = END_CUT, .cause = CAUSE_PRECISE_SKID, .skid = true};
}
