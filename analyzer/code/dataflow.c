#include "analyzer/code/dataflow.h"

#include "analyzer/code/entry_scan.h"
#include "analyzer/code/frame.h"
#include "analyzer/code/xrefs.h"

enum {
    /* A block takes over a kilobyte, so this bounds a region's memory to about 80 MB. */
    MAX_BLOCKS = 1 << 16,
    /* Scans of lists are charged to the budget too: these many items take as long as one step. */
    BLOCKS_PER_STEP = 16,
    ADDRESSES_PER_STEP = 64,
};

static void on_noreturn_call(void *context, uint64_t return_address)
{
    struct dataflow *dataflow = context;
    if (!range_contains(dataflow->map.range, return_address))
        return;
    struct address_info *info = address_info_at(&dataflow->map, return_address);
    dataflow->found.needs_restart |= !(info->marks & MARK_NO_RETURN);
    info->marks |= MARK_NO_RETURN;
}

/* A path has left the function out of balance, with the stack pointer at `sp`. The usual cause is
 * that it fell through from a call that does not return, such as to abort(), into the next
 * function. That function leaves with the stack as it was at the call, and its own calls are
 * deeper. So the call at fault is the latest one made at this depth. Returns whether there is
 * one. */
static bool mark_latest_call_noreturn(struct dataflow *dataflow, uint64_t address,
                                      struct abstract_value sp)
{
    uint64_t latest = 0;
    VECTOR_EACH (call, &dataflow->calls)
        if (call->return_address <= address && value_equal(call->sp, sp))
            latest = max_u64(latest, call->return_address);
    dataflow->map.budget -= dataflow->calls.count;
    if (latest)
        on_noreturn_call(dataflow, latest);
    return latest;
}

static void add_candidate(const struct machine_code *text, struct candidate_states *candidates,
                          const struct abstract_state *state)
{
    if (!frame_is_known(text, state)) {
        candidates->is_incomplete = true;
        return;
    }
    for (unsigned i = 0; i < candidates->count; i++)
        if (frames_agree(text, &candidates->states[i], state)) {
            state_meet(&candidates->states[i], state);
            return;
        }
    if (candidates->count == MAX_CANDIDATE_STATES)
        candidates->is_incomplete = true;
    else
        state_copy(&candidates->states[candidates->count++], state);
}

/* A landing pad may be entered from any call, so the link register is given one value for all of
 * them. It stays IS_LINK through the meet, and if the code then saves it, state_run() shows that
 * the code is another function's prologue and no landing pad. */
static void add_call_candidate(struct dataflow *dataflow, const struct abstract_state *during)
{
    const struct machine_code *text = dataflow->map.text;
    struct abstract_state state;
    state_copy(&state, during);
    if (text->arch->link_slot != NO_SLOT)
        state.registers[text->arch->link_slot].number = -1;
    add_candidate(text, &dataflow->at_calls, &state);
}

static void on_instruction(void *context, const struct instruction *instruction,
                           const struct abstract_state *before)
{
    struct dataflow *dataflow = context;
    struct range *covered = &dataflow->found.covered;
    uint64_t end = min_u64(instruction_end(instruction), dataflow->map.range.end);
    for (uint64_t at = instruction->address; at < end; at += dataflow->map.text->set->alignment)
        address_info_at(&dataflow->map, at)->root = dataflow->root;
    *covered =
        (struct range){min_u64(covered->start, instruction->address), max_u64(covered->end, end)};
    dataflow->address = instruction->address;
    (void)before;
}

static void on_call(void *context, const struct instruction *instruction, uint64_t target,
                    const struct abstract_state *during)
{
    struct dataflow *dataflow = context;
    const struct machine_code *text = dataflow->map.text;
    if (instruction->helper)
        return;
    uint64_t return_address = instruction_end(instruction);
    if (dataflow->xrefs && address_set_has(&dataflow->xrefs->noreturn_functions, target) &&
        range_contains(dataflow->map.range, return_address))
        address_info_at(&dataflow->map, return_address)->marks |= MARK_NO_RETURN;
    if (!frame_is_known(text, during))
        dataflow->found.calls_without_frame |= !during->after_system_call;
    else if (frame_is_empty(text, during))
        dataflow->found.calls_without_frame = true;
    dataflow->found.saves |= frame_has_saves(text, during);
    add_call_candidate(dataflow, during);
    VECTOR_PUSH(&dataflow->calls, (struct call_depth){.return_address = return_address,
                                                      .sp = state_sp(text, during)});
}

static void on_exit_instruction(void *context, const struct instruction *instruction,
                                struct abstract_value target, const struct abstract_state *after)
{
    struct dataflow *dataflow = context;
    const struct machine_code *text = dataflow->map.text;
    if (exit_is_return(text, instruction, target)) {
        enum balance balance = frame_balance(text, target, after);
        struct abstract_value sp = state_sp(text, after);
        sp.number -= popped_by_return(text);
        dataflow->found.returns |= balance == BALANCED;
        dataflow->found.restores |= balance == BALANCED && frame_is_restored(text, after);
        if (balance == UNBALANCED && !mark_latest_call_noreturn(dataflow, instruction->address, sp))
            dataflow->found.is_inconsistent = true;
        return;
    }
    bool is_tail_call = exit_is_tail_call(text, target, after);
    dataflow->found.tail_calls_indirectly |= is_tail_call;
    dataflow->found.tail_calls |= is_tail_call && !dataflow->has_unresolved_jumps;
    dataflow->has_unresolved_jumps |= !is_tail_call;
    add_candidate(text, &dataflow->at_jumps, after);
}

/* An edge leads out of the region: a tail call, or a jump to or from a cold part. */
static void leave_region(struct dataflow *dataflow, struct flow_edge edge,
                         const struct abstract_state *state)
{
    const struct machine_code *text = dataflow->map.text;
    struct range function;
    bool is_called = machine_code_stub_size(text, edge.target) ||
                     (dataflow->xrefs && xrefs_is_called(dataflow->xrefs, edge.target));
    bool is_start = is_called || (machine_code_function_at(text, edge.target, &function) &&
                                  function.start == edge.target);
    is_start = is_start || (dataflow->region.is_from_scan && entry_scan_at(text, edge.target));
    dataflow->found.jumps_away |= !is_start;
    if (frame_is_empty(text, state))
        dataflow->found.tail_calls |= is_start;
    else if (is_called && edge.is_jump && !dataflow->region.has_known_bounds)
        mark_latest_call_noreturn(dataflow, dataflow->address, state_sp(text, state));
}

static void enqueue(struct dataflow *dataflow, uint32_t index)
{
    if (!dataflow->blocks.items[index].is_queued)
        VECTOR_PUSH(&dataflow->queue, index);
    dataflow->blocks.items[index].is_queued = true;
}

/* An edge leads to a block that has a state already. If the two frames disagree, one of the paths
 * is not real, and the one that fell through from a call is dropped. If neither did, the root is
 * inconsistent. */
static void join(struct dataflow *dataflow, uint32_t index, struct flow_edge edge,
                 const struct abstract_state *state)
{
    const struct machine_code *text = dataflow->map.text;
    struct basic_block *block = &dataflow->blocks.items[index];
    if (edge.after_call && block->root != dataflow->root)
        return;
    if (frames_agree(text, &block->state, state)) {
        if (index >= dataflow->first_unsettled && state_meet(&block->state, state))
            enqueue(dataflow, index);
        dataflow->found.tail_calls |= block->root != dataflow->root && frame_is_empty(text, state);
    } else if (edge.after_call) {
        /* This edge is the false one: its call does not return. */
        address_info_at(&dataflow->map, edge.after_call)->marks |= MARK_NO_RETURN;
    } else if (block->after_call && block->root == dataflow->root) {
        /* The edge that made the block was the false one, so the root must start over. */
        on_noreturn_call(dataflow, block->after_call);
    } else {
        /* In a gap, a block with an empty frame may be another function, to which this path jumps
         * because it ran on past a call that does not return. */
        bool may_be_function =
            !dataflow->region.has_known_bounds && frame_is_empty(text, &block->state);
        if (!may_be_function ||
            !mark_latest_call_noreturn(dataflow, dataflow->address, state_sp(text, state)))
            dataflow->found.is_inconsistent = true;
    }
}

static void set_block(const struct dataflow *dataflow, struct basic_block *block,
                      struct flow_edge edge, const struct abstract_state *state)
{
    block->start = edge.target;
    block->after_call = edge.after_call;
    block->root = dataflow->root;
    block->is_thumb = dataflow->is_thumb;
    block->is_queued = false;
    state_copy(&block->state, state);
}

/* Takes an edge within the region, making a block at its target if there is none yet. */
static void arrive(struct dataflow *dataflow, struct flow_edge edge,
                   const struct abstract_state *state)
{
    struct address_info *info = address_info_at(&dataflow->map, edge.target);
    if (info->block)
        return join(dataflow, info->block - 1, edge, state);
    if (info->root && info->root != dataflow->root)
        return;
    if (dataflow->blocks.count == MAX_BLOCKS) {
        dataflow->map.budget = 0;
        return;
    }
    /* A jump table has led into the middle of a block. */
    dataflow->found.needs_restart |= info->root && !(info->marks & MARK_BLOCK_START);
    info->marks |= MARK_BLOCK_START;
    VECTOR_RESERVE(&dataflow->blocks, dataflow->blocks.count + 1);
    set_block(dataflow, &dataflow->blocks.items[dataflow->blocks.count], edge, state);
    info->block = ++dataflow->blocks.count;
    enqueue(dataflow, info->block - 1);
}

static void on_edge(void *context, struct flow_edge edge, const struct abstract_state *state)
{
    struct dataflow *dataflow = context;
    if (!range_contains(dataflow->map.range, edge.target))
        return leave_region(dataflow, edge, state);
    if (!edge.after_call || address_info_at(&dataflow->map, edge.target)->block)
        return arrive(dataflow, edge, state);
    VECTOR_EACH (deferred, &dataflow->deferred)
        if (deferred->after_call == edge.after_call)
            return (void)state_meet(&deferred->state, state);
    VECTOR_RESERVE(&dataflow->deferred, dataflow->deferred.count + 1);
    set_block(dataflow, &dataflow->deferred.items[dataflow->deferred.count++], edge, state);
}

/* Code mostly runs forward, so taking the lowest block first runs few of them twice. */
static void run_lowest_block(struct dataflow *dataflow)
{
    static const struct block_visitor visitor = {.instruction = on_instruction,
                                                 .call = on_call,
                                                 .edge = on_edge,
                                                 .exit = on_exit_instruction,
                                                 .noreturn_call = on_noreturn_call};
    uint32_t *lowest = dataflow->queue.items;
    VECTOR_EACH (index, &dataflow->queue)
        if (dataflow->blocks.items[*index].start < dataflow->blocks.items[*lowest].start)
            lowest = index;
    dataflow->map.budget -= dataflow->queue.count / BLOCKS_PER_STEP;
    struct basic_block *block = &dataflow->blocks.items[*lowest];
    *lowest = dataflow->queue.items[--dataflow->queue.count];
    block->is_queued = false;
    interpret_block(&dataflow->map, block->start, dataflow->is_thumb, &block->state, &visitor,
                    dataflow);
}

/* The code after a call that never returns is the target of some jump, whose frame may differ. So
 * an edge from a call to a jump's target waits until the worklist is empty. Edges whose target has
 * been reached by then go first, since join() can check them. */
static void take_deferred_edge(struct dataflow *dataflow)
{
    struct basic_block *chosen = dataflow->deferred.items;
    VECTOR_EACH (deferred, &dataflow->deferred) {
        bool is_reached = address_info_at(&dataflow->map, deferred->start)->block;
        if (is_reached || deferred->start < chosen->start)
            chosen = deferred;
        if (is_reached)
            break;
    }
    dataflow->map.budget -= dataflow->deferred.count / BLOCKS_PER_STEP;
    arrive(dataflow, (struct flow_edge){.target = chosen->start, .after_call = chosen->after_call},
           &chosen->state);
    *chosen = dataflow->deferred.items[--dataflow->deferred.count];
}

void dataflow_run_from(struct dataflow *dataflow, uint64_t address,
                       const struct abstract_state *state)
{
    /* A damaged table can say that a function goes on where the file has no more code. */
    if (!range_contains(dataflow->map.range, address))
        return;
    arrive(dataflow, (struct flow_edge){.target = address}, state);
    while (dataflow->queue.count || dataflow->deferred.count) {
        if (dataflow->map.budget <= 0) {
            dataflow->found.is_inconsistent = true;
            dataflow->queue.count = dataflow->deferred.count = 0;
        } else if (dataflow->queue.count) {
            run_lowest_block(dataflow);
        } else {
            take_deferred_edge(dataflow);
        }
    }
}

void dataflow_undo(struct dataflow *dataflow, size_t first_block)
{
    struct region_map *map = &dataflow->map;
    while (dataflow->blocks.count > first_block)
        address_info_at(map, dataflow->blocks.items[--dataflow->blocks.count].start)->block = 0;
    struct range covered = dataflow->found.covered;
    for (uint64_t at = covered.start; at < covered.end; at += map->text->set->alignment)
        if (address_info_at(map, at)->root == dataflow->root)
            address_info_at(map, at)->root = 0;
    map->budget -=
        covered.start < covered.end ? (covered.end - covered.start) / ADDRESSES_PER_STEP : 0;
    dataflow->first_unsettled = first_block;
    dataflow->calls.count = 0;
    dataflow->found = (struct root_findings){.covered = {UINT64_MAX, 0}};
    dataflow->at_jumps.count = dataflow->at_calls.count = 0;
    dataflow->at_jumps.is_incomplete = dataflow->at_calls.is_incomplete = false;
}

void dataflow_free(struct dataflow *dataflow)
{
    free(dataflow->map.addresses);
    VECTOR_FREE(&dataflow->blocks);
    VECTOR_FREE(&dataflow->queue);
    VECTOR_FREE(&dataflow->deferred);
    VECTOR_FREE(&dataflow->calls);
}
