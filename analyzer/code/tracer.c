#include "analyzer/code/tracer.h"

#include "analyzer/code/frame.h"
#include "analyzer/code/survey.h"

enum {
    MAX_BLOCKS = 1 << 16
};

/* Where the return address is on the stack, the return has popped it. */
static int64_t popped_by_return(const struct machine_code *text)
{
    return text->arch->link_slot == NO_SLOT ? text->arch->word_size : 0;
}

enum balance balance_of(const struct machine_code *text, struct value target,
                        const struct state *after)
{
    struct value sp = state_sp(text, after);
    if (sp.is != IS_STACK || sp.base != BASE_ENTRY)
        return BALANCE_UNKNOWN;
    if (sp.number != popped_by_return(text))
        return UNBALANCED;
    return value_is_return_address(text, target) ? BALANCED : BALANCE_UNKNOWN;
}

static void on_overrun(void *context, uint64_t return_address)
{
    struct tracer *tracer = context;
    if (!range_contains(tracer->terrain.range, return_address))
        return;
    struct place *place = place_at(&tracer->terrain, return_address);
    tracer->found.learned |= !(place->marks & MARK_NO_RETURN);
    place->marks |= MARK_NO_RETURN;
}

/* A function that is entered by running on from a call returns with the stack as it was at that
 * call. Its own calls are deeper. */
static bool blame_call(struct tracer *tracer, uint64_t address, struct value sp)
{
    uint64_t latest = 0;
    VECTOR_EACH (call, &tracer->calls)
        if (call->return_address <= address && value_equal(call->sp, sp))
            latest = max_u64(latest, call->return_address);
    tracer->terrain.budget -= tracer->calls.count;
    if (latest)
        on_overrun(tracer, latest);
    return latest;
}

static void add_departure(const struct machine_code *text, struct departures *departures,
                          const struct state *state)
{
    if (!frame_is_known(text, state)) {
        departures->is_incomplete = true;
        return;
    }
    for (unsigned i = 0; i < departures->count; i++)
        if (frames_agree(text, &departures->states[i], state)) {
            state_merge(&departures->states[i], state);
            return;
        }
    if (departures->count == MAX_DEPARTURES)
        departures->is_incomplete = true;
    else
        state_copy(&departures->states[departures->count++], state);
}

/* The link register keeps its kind, whichever call threw, so that a prologue gives itself away. */
static void add_throw(struct tracer *tracer, const struct state *during)
{
    const struct machine_code *text = tracer->terrain.text;
    struct state state;
    state_copy(&state, during);
    if (text->arch->link_slot != NO_SLOT)
        state.registers[text->arch->link_slot].number = -1;
    add_departure(text, &tracer->throws, &state);
}

static void on_instruction(void *context, const struct instruction *instruction,
                           const struct state *before)
{
    struct tracer *tracer = context;
    struct range *covered = &tracer->found.covered;
    uint64_t end = min_u64(instruction_end(instruction), tracer->terrain.range.end);
    for (uint64_t at = instruction->address; at < end; at += tracer->terrain.text->set->alignment)
        place_at(&tracer->terrain, at)->root = tracer->root;
    *covered =
        (struct range){min_u64(covered->start, instruction->address), max_u64(covered->end, end)};
    tracer->address = instruction->address;
    (void)before;
}

static void on_call(void *context, const struct instruction *instruction, uint64_t target,
                    const struct state *during)
{
    struct tracer *tracer = context;
    const struct machine_code *text = tracer->terrain.text;
    if (instruction->helper)
        return;
    uint64_t return_address = instruction_end(instruction);
    if (tracer->survey && address_set_has(&tracer->survey->never_return, target) &&
        range_contains(tracer->terrain.range, return_address))
        place_at(&tracer->terrain, return_address)->marks |= MARK_NO_RETURN;
    if (!frame_is_known(text, during))
        tracer->found.is_odd |= !during->after_system_call;
    else if (frame_is_empty(text, during))
        tracer->found.is_odd = true;
    tracer->found.saves |= frame_has_saves(text, during);
    add_throw(tracer, during);
    VECTOR_PUSH(&tracer->calls, (struct call_site){return_address, state_sp(text, during)});
}

static void on_leave(void *context, const struct instruction *instruction, struct value target,
                     const struct state *after)
{
    struct tracer *tracer = context;
    const struct machine_code *text = tracer->terrain.text;
    if (leave_is_return(text, instruction, target)) {
        enum balance balance = balance_of(text, target, after);
        struct value sp = state_sp(text, after);
        sp.number -= popped_by_return(text);
        tracer->found.returns |= balance == BALANCED;
        tracer->found.restores |= balance == BALANCED && frame_is_restored(text, after);
        if (balance == UNBALANCED && !blame_call(tracer, instruction->address, sp))
            tracer->found.is_broken = true;
        return;
    }
    bool is_tail_call = leave_is_tail_call(text, target, after);
    tracer->found.hands_over |= is_tail_call;
    tracer->found.tail_calls |= is_tail_call && !tracer->has_blind_jumps;
    tracer->has_blind_jumps |= !is_tail_call;
    add_departure(text, &tracer->jumps, after);
}

static void leave_region(struct tracer *tracer, struct edge edge, const struct state *state)
{
    const struct machine_code *text = tracer->terrain.text;
    struct range function;
    bool is_called = machine_code_stub_size(text, edge.target) ||
                     (tracer->survey && survey_is_called(tracer->survey, edge.target));
    bool is_start = is_called || (machine_code_function_at(text, edge.target, &function) &&
                                  function.start == edge.target);
    tracer->found.jumps_away |= !is_start;
    if (frame_is_empty(text, state))
        tracer->found.tail_calls |= is_start;
    else if (is_called && edge.is_jump && !tracer->region.is_function)
        blame_call(tracer, tracer->address, state_sp(text, state));
}

static void enqueue(struct tracer *tracer, uint32_t index)
{
    if (!tracer->blocks.items[index].is_queued)
        VECTOR_PUSH(&tracer->queue, index);
    tracer->blocks.items[index].is_queued = true;
}

static void join(struct tracer *tracer, uint32_t index, struct edge edge, const struct state *state)
{
    const struct machine_code *text = tracer->terrain.text;
    struct block *block = &tracer->blocks.items[index];
    if (edge.after_call && block->root != tracer->root)
        return;
    if (frames_agree(text, &block->state, state)) {
        if (index >= tracer->first_open && state_merge(&block->state, state))
            enqueue(tracer, index);
        tracer->found.tail_calls |= block->root != tracer->root && frame_is_empty(text, state);
    } else if (edge.after_call) {
        place_at(&tracer->terrain, edge.after_call)->marks |= MARK_NO_RETURN;
    } else if (block->after_call && block->root == tracer->root) {
        on_overrun(tracer, block->after_call);
    } else if (tracer->region.is_function || !frame_is_empty(text, &block->state) ||
               !blame_call(tracer, tracer->address, state_sp(text, state))) {
        tracer->found.is_broken = true;
    }
}

static void set_block(const struct tracer *tracer, struct block *block, struct edge edge,
                      const struct state *state)
{
    block->start = edge.target;
    block->after_call = edge.after_call;
    block->root = tracer->root;
    block->is_thumb = tracer->is_thumb;
    block->is_queued = false;
    state_copy(&block->state, state);
}

static void arrive(struct tracer *tracer, struct edge edge, const struct state *state)
{
    struct place *place = place_at(&tracer->terrain, edge.target);
    if (place->block)
        return join(tracer, place->block - 1, edge, state);
    if (place->root && place->root != tracer->root)
        return;
    if (tracer->blocks.count == MAX_BLOCKS) {
        tracer->terrain.budget = 0;
        return;
    }
    /* A jump table has led into the middle of a block. */
    tracer->found.learned |= place->root && !(place->marks & MARK_TARGET);
    place->marks |= MARK_TARGET;
    VECTOR_RESERVE(&tracer->blocks, tracer->blocks.count + 1);
    set_block(tracer, &tracer->blocks.items[tracer->blocks.count], edge, state);
    place->block = ++tracer->blocks.count;
    enqueue(tracer, place->block - 1);
}

static void on_edge(void *context, struct edge edge, const struct state *state)
{
    struct tracer *tracer = context;
    if (!range_contains(tracer->terrain.range, edge.target))
        return leave_region(tracer, edge, state);
    if (!edge.after_call || place_at(&tracer->terrain, edge.target)->block)
        return arrive(tracer, edge, state);
    VECTOR_EACH (doubted, &tracer->doubted)
        if (doubted->after_call == edge.after_call)
            return (void)state_merge(&doubted->state, state);
    VECTOR_RESERVE(&tracer->doubted, tracer->doubted.count + 1);
    set_block(tracer, &tracer->doubted.items[tracer->doubted.count++], edge, state);
}

/* Code mostly runs forward, so taking the lowest block first runs few of them twice. */
static void run_lowest_block(struct tracer *tracer)
{
    static const struct visitor visitor = {on_instruction, on_call, on_edge, on_leave, on_overrun};
    uint32_t *lowest = tracer->queue.items;
    VECTOR_EACH (index, &tracer->queue)
        if (tracer->blocks.items[*index].start < tracer->blocks.items[*lowest].start)
            lowest = index;
    tracer->terrain.budget -= tracer->queue.count / 16;
    struct block *block = &tracer->blocks.items[*lowest];
    *lowest = tracer->queue.items[--tracer->queue.count];
    block->is_queued = false;
    walk_block(&tracer->terrain, block->start, tracer->is_thumb, &block->state, &visitor, tracer);
}

/* What follows a call that never returns is some jump's target. So such edges wait until the jumps
 * have had their say, and those that can be checked against a jump go first. */
static void take_doubted_edge(struct tracer *tracer)
{
    struct block *chosen = tracer->doubted.items;
    VECTOR_EACH (doubted, &tracer->doubted) {
        bool is_reached = place_at(&tracer->terrain, doubted->start)->block;
        if (is_reached || doubted->start < chosen->start)
            chosen = doubted;
        if (is_reached)
            break;
    }
    tracer->terrain.budget -= tracer->doubted.count / 16;
    arrive(tracer, (struct edge){chosen->start, chosen->after_call}, &chosen->state);
    *chosen = tracer->doubted.items[--tracer->doubted.count];
}

void tracer_from(struct tracer *tracer, uint64_t address, const struct state *state)
{
    /* A damaged table can say that a function goes on where the file has no more code. */
    if (!range_contains(tracer->terrain.range, address))
        return;
    arrive(tracer, (struct edge){address}, state);
    while (tracer->queue.count || tracer->doubted.count) {
        if (tracer->terrain.budget <= 0) {
            tracer->found.is_broken = true;
            tracer->queue.count = tracer->doubted.count = 0;
        } else if (tracer->queue.count) {
            run_lowest_block(tracer);
        } else {
            take_doubted_edge(tracer);
        }
    }
}

void tracer_undo(struct tracer *tracer, size_t first_block)
{
    struct terrain *terrain = &tracer->terrain;
    while (tracer->blocks.count > first_block)
        place_at(terrain, tracer->blocks.items[--tracer->blocks.count].start)->block = 0;
    struct range covered = tracer->found.covered;
    for (uint64_t at = covered.start; at < covered.end; at += terrain->text->set->alignment)
        if (place_at(terrain, at)->root == tracer->root)
            place_at(terrain, at)->root = 0;
    terrain->budget -= covered.start < covered.end ? (covered.end - covered.start) / 64 : 0;
    tracer->first_open = first_block;
    tracer->calls.count = 0;
    tracer->found = (struct findings){{UINT64_MAX, 0}};
    tracer->jumps.count = tracer->throws.count = 0;
    tracer->jumps.is_incomplete = tracer->throws.is_incomplete = false;
}

void tracer_free(struct tracer *tracer)
{
    free(tracer->terrain.places);
    VECTOR_FREE(&tracer->blocks);
    VECTOR_FREE(&tracer->queue);
    VECTOR_FREE(&tracer->doubted);
    VECTOR_FREE(&tracer->calls);
}
