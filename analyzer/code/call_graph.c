/* Which functions call which, and where a call can lead through tail calls. */
#include "analyzer/code/code_private.h"
#include "analyzer/code/exits.h"
#include "analyzer/code/sweep.h"

enum {
    MAX_FOLLOWED = 64, /* Functions, through tail calls. */
    LAST_INSTRUCTIONS = 10,
};

/* What lies at the target of a call or jump. */
struct target {
    struct range function; /* Empty if it is not known. */
    bool is_stub;
};

/* A function's calls. The last has no return address, and only ends the list. */
struct listed_call {
    uint64_t target, return_address;
    uint64_t number; /* Of the instruction, in its function. */
    bool is_last;
};

static void destroy_exits(void *exits)
{
    exits_destroy(exits);
}

void call_graph_init(struct call_graph *graph)
{
    *graph = (struct call_graph){memo_with(free), memo_with(destroy_exits),
                                 memo_with(destroy_exits), memo_with(free)};
}

void call_graph_free(struct call_graph *graph)
{
    memo_free(&graph->targets);
    memo_free(&graph->skimmed_exits);
    memo_free(&graph->followed_exits);
    memo_free(&graph->calls);
}

static const struct target *target_at(struct code *code, uint64_t address)
{
    struct range key = {address, address};
    struct target *target = memo_find(&code->graph.targets, key);
    if (target)
        return target;
    target = NEW(struct target);
    target->function =
        (struct range){address, address + machine_code_stub_size(&code->text, address)};
    target->is_stub = target->function.end > address;
    if (!target->is_stub && !code_function_at(code, address, &target->function))
        target->function = key;
    return memo_keep(&code->graph.targets, key, target);
}

/* On MIPS, even a plain tail call may go through a register. */
static const struct exits *exits_of(struct code *code, struct range function, bool is_thorough)
{
    struct memo *skimmed = &code->graph.skimmed_exits, *followed = &code->graph.followed_exits;
    const struct exits *exits =
        memo_find(skimmed, function)
            ?: memo_keep(skimmed, function, exits_skim(&code->text, function));
    if (!exits->is_open || !(is_thorough || code->text.set->calls_through_got))
        return exits;
    return memo_find(followed, function)
               ?: memo_keep(followed, function, exits_follow(&code->text, function));
}

/* A breadth-first search for the function that holds an address. */
struct pursuit {
    uint64_t address;
    enum reach reach;
    unsigned count;
    struct range functions[MAX_FOLLOWED];
};

static void visit(struct code *code, struct pursuit *pursuit, uint64_t address)
{
    for (unsigned i = 0; i < pursuit->count; i++)
        if (range_contains(pursuit->functions[i], address))
            return;
    const struct target *target = target_at(code, address);
    if (range_contains(target->function, pursuit->address))
        pursuit->reach = REACH_YES;
    else if (target->is_stub || !range_contains(target->function, address) ||
             pursuit->count == MAX_FOLLOWED)
        pursuit->reach = REACH_MAYBE;
    else
        pursuit->functions[pursuit->count++] = target->function;
}

static enum reach pursue(struct code *code, uint64_t target, uint64_t address, bool is_thorough)
{
    struct pursuit pursuit;
    pursuit.address = address;
    pursuit.reach = REACH_NO;
    pursuit.count = 0;
    visit(code, &pursuit, target);
    /* No more than "maybe" can be said of another binary. */
    enum reach best = address == ADDRESS_ELSEWHERE ? REACH_MAYBE : REACH_YES;
    for (unsigned i = 0; i < pursuit.count && pursuit.reach < best; i++) {
        const struct exits *exits = exits_of(code, pursuit.functions[i], is_thorough);
        if (exits->is_open)
            pursuit.reach = REACH_MAYBE;
        for (size_t j = 0; j < exits->targets.count && pursuit.reach < best; j++)
            visit(code, &pursuit, exits->targets.items[j]);
    }
    return pursuit.reach;
}

enum reach code_reaches(struct code *code, uint64_t target, uint64_t address)
{
    enum reach reach = pursue(code, target, address, false);
    return reach == REACH_MAYBE ? pursue(code, target, address, true) : reach;
}

bool code_plainly_reaches(struct code *code, uint64_t target, uint64_t address)
{
    return address != ADDRESS_ELSEWHERE && pursue(code, target, address, false) == REACH_YES;
}

/* A jump may be to a return that several paths share. */
static bool may_leave(const struct instruction *instruction)
{
    return instruction->flow == FLOW_RETURN ||
           (instruction->flow == FLOW_JUMP && !instruction->is_conditional);
}

static struct listed_call *find_calls(struct code *code, struct range function)
{
    VECTOR(struct listed_call) calls = {0};
    struct sweep sweep;
    struct instruction instruction;
    sweep_begin(&sweep, &code->text, function);
    for (uint64_t number = 0; sweep_next(&sweep, &instruction); number++) {
        if (may_leave(&instruction) && calls.count &&
            number - VECTOR_LAST(&calls).number <= LAST_INSTRUCTIONS)
            VECTOR_LAST(&calls).is_last = true;
        if (instruction.flow != FLOW_CALL) {
            /* Instructions need counting only just after a call. */
            if (!calls.count || number - VECTOR_LAST(&calls).number > LAST_INSTRUCTIONS)
                sweep_hurry(&sweep);
            continue;
        }
        struct call call = code_describe_call(code, &instruction);
        VECTOR_PUSH(&calls,
                    (struct listed_call){call.kind == CALL_DIRECT ? call.target : TARGET_UNKNOWN,
                                         instruction_end(&instruction), number});
    }
    VECTOR_PUSH(&calls, (struct listed_call){0});
    return calls.items;
}

static const struct listed_call *calls_of(struct code *code, struct range function)
{
    return memo_find(&code->graph.calls, function)
               ?: memo_keep(&code->graph.calls, function, find_calls(code, function));
}

uint64_t code_last_call(struct code *code, uint64_t address)
{
    struct range function;
    uint64_t last = 0;
    if (code_function_at(code, address, &function))
        for (const struct listed_call *call = calls_of(code, function);
             call->return_address && call->return_address <= address; call++)
            last = call->return_address;
    return last;
}

void code_each_callee(struct code *code, uint64_t address, unsigned kinds, callee_found *found,
                      void *sink)
{
    struct range function;
    if (!code_function_at(code, address, &function))
        return;
    for (const struct listed_call *call = calls_of(code, function); call->return_address; call++)
        if (call->target != TARGET_UNKNOWN &&
            kinds & (call->is_last ? CALLEES_LAST : CALLEES_EARLY))
            found(sink, call->target, call->return_address);
    if (!(kinds & CALLEES_TAIL))
        return;
    const struct exits *exits = exits_of(code, function, false);
    VECTOR_EACH (target, &exits->targets)
        found(sink, *target, 0);
}

bool code_returns_soon(struct code *code, uint64_t address)
{
    struct range function;
    if (!code_function_at(code, address, &function))
        return false;
    struct sweep sweep;
    struct instruction instruction;
    sweep_begin(&sweep, &code->text, function);
    decoder_seek(&sweep.decoder, address);
    for (unsigned i = 0; i < LAST_INSTRUCTIONS && sweep_next(&sweep, &instruction); i++)
        if (may_leave(&instruction))
            return true;
    return false;
}
