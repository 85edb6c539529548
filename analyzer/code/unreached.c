#include "analyzer/code/unreached.h"

#include "analyzer/code/frame.h"

enum {
    /* A landing pad or a case of a switch rejoins its function within a few blocks. */
    MAX_PROBED_BLOCKS = 24,
    /* Code attached in one round may prove more in the next. Further rounds seldom add any. */
    MAX_ATTACH_ROUNDS = 3,
};

static struct decoder decoder_in(const struct dataflow *dataflow, uint64_t address)
{
    const struct machine_code *text = dataflow->map.text;
    return decoder_at(text, address, dataflow->is_thumb);
}

uint64_t unreached_find(const struct dataflow *dataflow, uint64_t address)
{
    const struct region_map *map = &dataflow->map;
    while (address < map->range.end) {
        const struct address_info *info = address_info_at(map, address);
        if (info->root || info->marks & MARK_DATA) {
            address += map->text->set->alignment;
            continue;
        }
        struct decoder decoder = decoder_in(dataflow, address);
        struct instruction instruction;
        decoder_next(&decoder, &instruction);
        if (!instruction.is_padding && instruction.flow != FLOW_INVALID)
            return address;
        address = decoder.address;
    }
    return map->range.end;
}

uint64_t unreached_skip(const struct dataflow *dataflow, uint64_t start)
{
    struct decoder decoder = decoder_in(dataflow, start);
    struct instruction instruction;
    do
        decoder_next(&decoder, &instruction);
    while (!instruction_ends_run(&instruction) && instruction.flow != FLOW_CALL &&
           decoder.address < dataflow->map.range.end &&
           !address_info_at(&dataflow->map, decoder.address)->root);
    return decoder.address;
}

/* A trial run from unreached code with a candidate state. It adds no blocks to the analysis. */
struct probe {
    struct dataflow *dataflow;
    bool agrees, disagrees;
    unsigned count;
    struct {
        uint64_t start;
        struct abstract_state state;
    } blocks[MAX_PROBED_BLOCKS];
};

static void probe_edge(void *context, struct flow_edge edge, const struct abstract_state *state)
{
    struct probe *probe = context;
    const struct dataflow *dataflow = probe->dataflow;
    if (!range_contains(dataflow->map.range, edge.target))
        return;
    const struct address_info *info = address_info_at(&dataflow->map, edge.target);
    if (info->block) {
        const struct basic_block *block = &dataflow->blocks.items[info->block - 1];
        const struct machine_code *text = dataflow->map.text;
        if (!frames_agree(text, &block->state, state))
            probe->disagrees |= !edge.after_call;
        else if (block->root == dataflow->root && frame_is_known(text, &block->state) &&
                 frame_is_known(text, state))
            probe->agrees = true;
        return;
    }
    for (unsigned i = 0; i < probe->count; i++)
        if (probe->blocks[i].start == edge.target)
            return;
    if (probe->count < MAX_PROBED_BLOCKS && !info->root) {
        probe->blocks[probe->count].start = edge.target;
        state_copy(&probe->blocks[probe->count++].state, state);
    }
}

static void probe_exit(void *context, const struct instruction *instruction,
                       struct abstract_value target, const struct abstract_state *after)
{
    struct probe *probe = context;
    const struct machine_code *text = probe->dataflow->map.text;
    if (!exit_is_return(text, instruction, target))
        return;
    enum balance balance = frame_balance(text, target, after);
    probe->agrees |= balance == BALANCED;
    probe->disagrees |= balance == UNBALANCED;
}

static void probe_noreturn_call(void *context, uint64_t return_address)
{
    struct probe *probe = context;
    (void)return_address;
    probe->disagrees |= !probe->agrees;
}

enum probe_result {
    UNDECIDED,
    AGREES,
    DISAGREES,
};

static enum probe_result try_state(struct dataflow *dataflow, uint64_t start,
                                   const struct abstract_state *state)
{
    static const struct block_visitor visitor = {
        .edge = probe_edge, .exit = probe_exit, .noreturn_call = probe_noreturn_call};
    struct probe probe;
    probe.dataflow = dataflow;
    probe.agrees = probe.disagrees = false;
    probe.count = 0;
    probe_edge(&probe, (struct flow_edge){.target = start}, state);
    for (unsigned i = 0; i < probe.count && !probe.agrees && !probe.disagrees; i++)
        interpret_block(&dataflow->map, probe.blocks[i].start, dataflow->is_thumb,
                        &probe.blocks[i].state, &visitor, &probe);
    return probe.disagrees ? DISAGREES : probe.agrees ? AGREES : UNDECIDED;
}

/* The candidate state that the code at `start` bears out, or NULL. With `may_assume`, a state that
 * is merely not contradicted will do, if it is the only such state. */
static const struct abstract_state *choose_state(struct dataflow *dataflow, uint64_t start,
                                                 bool may_assume)
{
    const struct machine_code *text = dataflow->map.text;
    const struct candidate_states *kinds[] = {&dataflow->at_jumps, &dataflow->at_calls};
    const struct abstract_state *assumed = NULL;
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (unsigned i = 0; i < kinds[kind]->count; i++) {
            const struct abstract_state *state = &kinds[kind]->states[i];
            /* The next function would fit an empty frame just as well. */
            if (!dataflow->region.has_known_bounds && frame_is_empty(text, state))
                continue;
            enum probe_result result = try_state(dataflow, start, state);
            if (result == AGREES)
                return state;
            may_assume &= !kinds[kind]->is_incomplete &&
                          (!assumed || result == DISAGREES || frames_agree(text, assumed, state));
            if (result == UNDECIDED && !assumed)
                assumed = state;
        }
    return may_assume ? assumed : NULL;
}

/* One pass over the unreached code. Returns whether any was attached, and sets *left if any was
 * not. In a gap, the pass ends at the first code beyond the root that fits no state: the next
 * function. */
static bool attach_round(struct dataflow *dataflow, bool may_assume, bool *left)
{
    struct range range = dataflow->map.range;
    bool has_known_bounds = dataflow->region.has_known_bounds, attached = false;
    uint64_t at = has_known_bounds ? range.start : dataflow->found.covered.start;
    *left = false;
    while (!dataflow->found.needs_restart && !dataflow->found.is_inconsistent &&
           dataflow->map.budget > 0 && (at = unreached_find(dataflow, at)) < range.end) {
        bool is_within = has_known_bounds || at < dataflow->found.covered.end;
        const struct abstract_state *chosen =
            choose_state(dataflow, at, may_assume && has_known_bounds);
        if (chosen) {
            struct abstract_state state;
            state_copy(&state, chosen);
            dataflow->first_unsettled = dataflow->blocks.count;
            dataflow_run_from(dataflow, at, &state);
            attached = true;
        } else if (!is_within) {
            break;
        }
        *left |= !chosen;
        at = unreached_skip(dataflow, at);
    }
    return attached;
}

void unreached_attach(struct dataflow *dataflow)
{
    if (!dataflow->at_jumps.count && !dataflow->at_calls.count)
        return;
    bool left = true, attached = true;
    for (unsigned round = 0; round < MAX_ATTACH_ROUNDS && left && attached; round++)
        attached = attach_round(dataflow, false, &left);
    if (left && dataflow->region.has_known_bounds)
        attach_round(dataflow, true, &left);
}
