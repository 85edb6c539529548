#include "analyzer/stitch/trunk.h"

#include "analyzer/stitch/program_start.h"
#include "analyzer/unwind/unwind_info.h"

enum {
    /* Further from the trunk, too many chains of calls add up to the same size. */
    MAX_GAP = 1024,
    /* Most functions have smaller frames than this, so it takes no luck to match one of those. */
    MIN_GAP = 128,
    MAX_FUNCTIONS = 256,
};

/* A function that a chain of direct calls from the trunk would put on the stack. */
struct descendant {
    struct site *function;
    uint64_t cfa;
    struct site *trunk_call; /* If the trunk itself calls it: the return site of that call. */
};

struct descent {
    struct bridge_query *query;
    struct descendant functions[MAX_FUNCTIONS]; /* The trunk comes first. */
    size_t count;
    uint64_t trunk_sp; /* As sampled, or 0. */
    bool is_ambiguous;
    const struct descendant *caller; /* The one that fits, */
    struct site *call;               /* and its call through a pointer. */
};

static void add_function(struct descent *descent, struct descendant added)
{
    site_rule(added.function);
    for (size_t i = 0; i < descent->count; i++) {
        struct descendant *held = &descent->functions[i];
        if (held->function->function != added.function->function || held->cfa != added.cfa)
            continue;
        if (held->trunk_call)
            held->trunk_call = added.trunk_call ? evidence_function_site(held->trunk_call) : NULL;
        return;
    }
    if (descent->count < MAX_FUNCTIONS)
        descent->functions[descent->count++] = added;
    else
        descent->is_ambiguous = true;
}

static void consider_call(struct descent *descent, const struct descendant *from, struct site *call)
{
    struct bridge_query *query = descent->query;
    bool is_trunk = from == descent->functions;
    uint64_t size = frame_size_at_call(call);
    /* A thread's function may align its stack, so that only a sample shows its size. */
    if (!size && is_trunk && descent->trunk_sp)
        size = from->cfa - descent->trunk_sp;
    uint64_t sp = from->cfa - size;
    query->work++;
    if (!size || sp < query->frame->cfa)
        return;
    if (call->call == CALL_INDIRECT && sp == query->frame->cfa) {
        descent->is_ambiguous |= descent->caller && descent->caller != from;
        descent->call = descent->caller ? evidence_function_site(call) : call;
        descent->caller = from;
    } else if (call->call == CALL_INDIRECT) {
        descent->is_ambiguous |= is_trunk; /* Any function at all could lie in between. */
    } else if (call->call == CALL_DIRECT && sp > query->frame->cfa &&
               sp - query->frame->cfa <= MAX_GAP && (is_trunk || from->trunk_call)) {
        struct site *callee =
            call_sites_callee(&query->code->call_sites, call, query->index->objects.items,
                              query->index->objects.count);
        if (callee)
            add_function(descent, (struct descendant){.function = callee,
                                                      .cfa = sp,
                                                      .trunk_call = is_trunk ? call : NULL});
    }
}

static void consider_calls(struct descent *descent, const struct descendant *from)
{
    struct unwind_info *info = from->function->info;
    struct range function;
    if (!unwind_info_code(info) ||
        !unwind_info_function_at(info, site_instruction(from->function), &function))
        return;
    for (uint64_t at = function.end;
         at > function.start && (at = code_last_call(unwind_info_code(info), at - 1));)
        consider_call(descent, from, site_at(info, at, SITE_RETURN));
}

/* A thread that no sample shows whole is taken to have the trunk of another worker, if the frame
 * lies right under where that would be. */
static struct thread_root root_for(struct bridge_query *query)
{
    struct thread_root root = query->thread;
    if (root.is_first) {
        struct known_frame main = frame_of_main(query);
        if (main.site && (!root.trunk.site || root.trunk.site->function != main.site->function))
            root = (struct thread_root){.trunk = main};
    } else if (!root.trunk.site && query->index->worker.trunk.site) {
        uint64_t shift = query->frame->cfa - query->index->worker.trunk_sp;
        if (shift % STACK_PAGE)
            return root;
        root = query->index->worker;
        root.trunk.cfa += shift;
        root.trunk_sp += shift;
    }
    return root;
}

struct bridge trunk_search(struct bridge_query *query)
{
    struct thread_root root = root_for(query);
    const struct known_frame *trunk = &root.trunk;
    if (!trunk->site || trunk->cfa <= query->frame->cfa)
        return (struct bridge){0};
    struct descent descent = {.query = query,
                              .trunk_sp = root.trunk_sp,
                              .functions = {{.function = trunk->site, .cfa = trunk->cfa}},
                              .count = 1};
    for (size_t i = 0; i < descent.count && !descent.is_ambiguous; i++)
        consider_calls(&descent, &descent.functions[i]);
    const struct descendant *caller = descent.caller;
    if (!caller || descent.is_ambiguous ||
        (caller != descent.functions &&
         (!caller->trunk_call || caller->cfa - query->frame->cfa < MIN_GAP)))
        return (struct bridge){0};
    return (struct bridge){
        .callers = {{.site = descent.call, .cfa = caller->cfa},
                    {.site = caller->trunk_call, .cfa = trunk->cfa}},
        .count = caller->trunk_call ? 2 : 1,
    };
}
