#include "analyzer/code/call_graph.h"

#include "analyzer/code/exits.h"
#include "analyzer/code/sweep.h"

enum {
    /* The functions that one search follows tail calls through. Real chains are a few long. Past
     * this many, the answer is REACH_MAYBE. */
    MAX_FOLLOWED = 64,
    /* A call is "last" if a return may follow within this many instructions, which is enough for an
     * epilogue. */
    LAST_INSTRUCTIONS = 10,
};

/* What lies at the target of a call or jump. */
struct jump_target {
    struct range function; /* Empty if it is not known. */
    bool is_stub;
};

/* One of a function's calls. A list of them ends with one whose return address is 0. */
struct listed_call {
    uint64_t target, return_address;
    uint64_t index; /* Counts instructions, exactly only within LAST_INSTRUCTIONS of a call. */
    bool is_last;
};

static void destroy_exits(void *exits)
{
    exits_destroy(exits);
}

void call_graph_init(struct call_graph *graph, struct table_cache *tables)
{
    *graph = (struct call_graph){
        .text = tables->text,
        .tables = tables,
        .targets = memo_with(free),
        .swept_exits = memo_with(destroy_exits),
        .analyzed_exits = memo_with(destroy_exits),
        .calls = memo_with(free),
    };
}

void call_graph_free(struct call_graph *graph)
{
    memo_free(&graph->targets);
    memo_free(&graph->swept_exits);
    memo_free(&graph->analyzed_exits);
    memo_free(&graph->calls);
}

static const struct jump_target *target_at(struct call_graph *graph, uint64_t address)
{
    struct range key = {address, address};
    struct jump_target *target = memo_find(&graph->targets, key);
    if (target)
        return target;
    target = NEW(struct jump_target);
    target->function =
        (struct range){address, address + machine_code_stub_size(graph->text, address)};
    target->is_stub = target->function.end > address;
    if (!target->is_stub && !table_cache_function_at(graph->tables, address, &target->function))
        target->function = key;
    return memo_keep(&graph->targets, key, target);
}

/* Where calls go through the GOT, even a plain tail call is an indirect jump, so a sweep never
 * suffices. */
static const struct function_exits *exits_of(struct call_graph *graph, struct range function,
                                             bool is_thorough)
{
    struct memo *swept = &graph->swept_exits, *analyzed = &graph->analyzed_exits;
    const struct function_exits *exits =
        memo_find(swept, function)
            ?: memo_keep(swept, function, exits_by_sweep(graph->text, function));
    if (!exits->may_go_elsewhere || !(is_thorough || graph->text->set->calls_through_got))
        return exits;
    return memo_find(analyzed, function)
               ?: memo_keep(analyzed, function, exits_by_dataflow(graph->text, function));
}

/* A breadth-first search along tail calls, for the function that holds an address. */
struct tail_call_search {
    uint64_t address;
    enum reach reach;
    unsigned count;
    struct range functions[MAX_FOLLOWED];
};

static void visit(struct call_graph *graph, struct tail_call_search *search, uint64_t address)
{
    for (unsigned i = 0; i < search->count; i++)
        if (range_contains(search->functions[i], address))
            return;
    const struct jump_target *target = target_at(graph, address);
    if (range_contains(target->function, search->address))
        search->reach = REACH_YES;
    else if (target->is_stub || !range_contains(target->function, address) ||
             search->count == MAX_FOLLOWED)
        search->reach = REACH_MAYBE;
    else
        search->functions[search->count++] = target->function;
}

enum reach call_graph_reaches(struct call_graph *graph, uint64_t target, uint64_t address,
                              bool is_thorough)
{
    struct tail_call_search search;
    search.address = address;
    search.reach = REACH_NO;
    search.count = 0;
    visit(graph, &search, target);
    /* No more than "maybe" can be said of another object. */
    enum reach best = address == ADDRESS_ELSEWHERE ? REACH_MAYBE : REACH_YES;
    for (unsigned i = 0; i < search.count && search.reach < best; i++) {
        const struct function_exits *exits = exits_of(graph, search.functions[i], is_thorough);
        if (exits->may_go_elsewhere)
            search.reach = REACH_MAYBE;
        for (size_t j = 0; j < exits->targets.count && search.reach < best; j++)
            visit(graph, &search, exits->targets.items[j]);
    }
    return search.reach;
}

/* An unconditional jump counts, since it may lead to an epilogue that several paths share. */
static bool may_leave(const struct instruction *instruction)
{
    return instruction->flow == FLOW_RETURN ||
           (instruction->flow == FLOW_JUMP && !instruction->is_conditional);
}

static struct listed_call *find_calls(struct call_graph *graph, struct range function)
{
    VECTOR(struct listed_call) calls = {0};
    struct linear_sweep sweep;
    struct instruction instruction;
    sweep_begin(&sweep, graph->text, function);
    for (uint64_t index = 0; sweep_next(&sweep, &instruction); index++) {
        if (may_leave(&instruction) && calls.count &&
            index - VECTOR_LAST(&calls).index <= LAST_INSTRUCTIONS)
            VECTOR_LAST(&calls).is_last = true;
        if (instruction.flow != FLOW_CALL) {
            /* Instructions need counting only just after a call. */
            if (!calls.count || index - VECTOR_LAST(&calls).index > LAST_INSTRUCTIONS)
                sweep_skip_straight_line(&sweep);
            continue;
        }
        VECTOR_PUSH(&calls, (struct listed_call){
                                .target = table_cache_call_target(graph->tables, &instruction),
                                .return_address = instruction_end(&instruction),
                                .index = index});
    }
    VECTOR_PUSH(&calls, (struct listed_call){0});
    return calls.items;
}

static const struct listed_call *calls_of(struct call_graph *graph, struct range function)
{
    return memo_find(&graph->calls, function)
               ?: memo_keep(&graph->calls, function, find_calls(graph, function));
}

uint64_t call_graph_last_call(struct call_graph *graph, uint64_t address)
{
    struct range function;
    uint64_t last = 0;
    if (table_cache_function_at(graph->tables, address, &function))
        for (const struct listed_call *call = calls_of(graph, function);
             call->return_address && call->return_address <= address; call++)
            last = call->return_address;
    return last;
}

void call_graph_each_callee(struct call_graph *graph, uint64_t address, unsigned kinds,
                            callee_found *found, void *sink)
{
    struct range function;
    if (!table_cache_function_at(graph->tables, address, &function))
        return;
    for (const struct listed_call *call = calls_of(graph, function); call->return_address; call++)
        if (call->target != TARGET_UNKNOWN &&
            kinds & (call->is_last ? CALLEES_LAST : CALLEES_EARLY))
            found(sink, call->target, call->return_address);
    if (!(kinds & CALLEES_TAIL))
        return;
    const struct function_exits *exits = exits_of(graph, function, false);
    VECTOR_EACH (target, &exits->targets)
        found(sink, *target, 0);
}

bool call_graph_returns_soon(struct call_graph *graph, uint64_t address)
{
    struct range function;
    if (!table_cache_function_at(graph->tables, address, &function))
        return false;
    struct linear_sweep sweep;
    struct instruction instruction;
    sweep_begin(&sweep, graph->text, function);
    decoder_seek(&sweep.decoder, address);
    for (unsigned i = 0; i < LAST_INSTRUCTIONS && sweep_next(&sweep, &instruction); i++)
        if (may_leave(&instruction))
            return true;
    return false;
}
