#include "analyzer/code/orphan.h"

#include "analyzer/code/frame.h"

enum {
    PROBED_BLOCKS = 24,
    ADOPTION_ROUNDS = 3,
};

static struct decoder decoder_in(const struct tracer *tracer, uint64_t address)
{
    const struct machine_code *text = tracer->terrain.text;
    return decoder_at(text, address, tracer->is_thumb);
}

uint64_t orphan_find(const struct tracer *tracer, uint64_t address)
{
    const struct terrain *terrain = &tracer->terrain;
    while (address < terrain->range.end) {
        const struct place *place = place_at(terrain, address);
        if (place->root || place->marks & MARK_DATA) {
            address += terrain->text->set->alignment;
            continue;
        }
        struct decoder decoder = decoder_in(tracer, address);
        struct instruction instruction;
        decoder_next(&decoder, &instruction);
        if (!instruction.is_padding && instruction.flow != FLOW_INVALID)
            return address;
        address = decoder.address;
    }
    return terrain->range.end;
}

uint64_t orphan_skip(const struct tracer *tracer, uint64_t orphan)
{
    struct decoder decoder = decoder_in(tracer, orphan);
    struct instruction instruction;
    do
        decoder_next(&decoder, &instruction);
    while (!instruction_ends_run(&instruction) && instruction.flow != FLOW_CALL &&
           decoder.address < tracer->terrain.range.end &&
           !place_at(&tracer->terrain, decoder.address)->root);
    return decoder.address;
}

/* A look ahead from an orphan, which changes nothing. */
struct probe {
    struct tracer *tracer;
    bool agrees, disagrees;
    unsigned count;
    struct {
        uint64_t start;
        struct state state;
    } blocks[PROBED_BLOCKS];
};

static void probe_edge(void *context, struct edge edge, const struct state *state)
{
    struct probe *probe = context;
    const struct tracer *tracer = probe->tracer;
    if (!range_contains(tracer->terrain.range, edge.target))
        return;
    const struct place *place = place_at(&tracer->terrain, edge.target);
    if (place->block) {
        const struct block *block = &tracer->blocks.items[place->block - 1];
        const struct machine_code *text = tracer->terrain.text;
        if (!frames_agree(text, &block->state, state))
            probe->disagrees |= !edge.after_call;
        else if (block->root == tracer->root && frame_is_known(text, &block->state) &&
                 frame_is_known(text, state))
            probe->agrees = true;
        return;
    }
    for (unsigned i = 0; i < probe->count; i++)
        if (probe->blocks[i].start == edge.target)
            return;
    if (probe->count < PROBED_BLOCKS && !place->root) {
        probe->blocks[probe->count].start = edge.target;
        state_copy(&probe->blocks[probe->count++].state, state);
    }
}

static void probe_leave(void *context, const struct instruction *instruction, struct value target,
                        const struct state *after)
{
    struct probe *probe = context;
    const struct machine_code *text = probe->tracer->terrain.text;
    if (!leave_is_return(text, instruction, target))
        return;
    enum balance balance = balance_of(text, target, after);
    probe->agrees |= balance == BALANCED;
    probe->disagrees |= balance == UNBALANCED;
}

static void probe_overrun(void *context, uint64_t return_address)
{
    struct probe *probe = context;
    (void)return_address;
    probe->disagrees |= !probe->agrees;
}

enum verdict {
    SILENT,
    AGREES,
    DISAGREES,
};

static enum verdict try_state(struct tracer *tracer, uint64_t orphan, const struct state *state)
{
    static const struct visitor visitor = {
        .edge = probe_edge, .leave = probe_leave, .overrun = probe_overrun};
    struct probe probe;
    probe.tracer = tracer;
    probe.agrees = probe.disagrees = false;
    probe.count = 0;
    probe_edge(&probe, (struct edge){orphan}, state);
    for (unsigned i = 0; i < probe.count && !probe.agrees && !probe.disagrees; i++)
        walk_block(&tracer->terrain, probe.blocks[i].start, tracer->is_thumb,
                   &probe.blocks[i].state, &visitor, &probe);
    return probe.disagrees ? DISAGREES : probe.agrees ? AGREES : SILENT;
}

/* `may_assume` allows a state that nothing speaks against, if it is the only one. */
static const struct state *choose_state(struct tracer *tracer, uint64_t orphan, bool may_assume)
{
    const struct machine_code *text = tracer->terrain.text;
    const struct departures *kinds[] = {&tracer->jumps, &tracer->throws};
    const struct state *assumed = NULL;
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (unsigned i = 0; i < kinds[kind]->count; i++) {
            const struct state *state = &kinds[kind]->states[i];
            /* The next function would fit an empty frame just as well. */
            if (!tracer->region.is_function && frame_is_empty(text, state))
                continue;
            enum verdict verdict = try_state(tracer, orphan, state);
            if (verdict == AGREES)
                return state;
            may_assume &= !kinds[kind]->is_incomplete &&
                          (!assumed || verdict == DISAGREES || frames_agree(text, assumed, state));
            if (verdict == SILENT && !assumed)
                assumed = state;
        }
    return may_assume ? assumed : NULL;
}

/* Returns whether any was adopted, and sets *left if any was not. */
static bool adopt_round(struct tracer *tracer, bool may_assume, bool *left)
{
    struct range range = tracer->terrain.range;
    bool is_function = tracer->region.is_function, adopted = false;
    uint64_t at = is_function ? range.start : tracer->found.covered.start;
    *left = false;
    while (!tracer->found.learned && !tracer->found.is_broken && tracer->terrain.budget > 0 &&
           (at = orphan_find(tracer, at)) < range.end) {
        bool is_within = is_function || at < tracer->found.covered.end;
        const struct state *chosen = choose_state(tracer, at, may_assume && is_function);
        if (chosen) {
            struct state state;
            state_copy(&state, chosen);
            tracer->first_open = tracer->blocks.count;
            tracer_from(tracer, at, &state);
            adopted = true;
        } else if (!is_within) {
            break;
        }
        *left |= !chosen;
        at = orphan_skip(tracer, at);
    }
    return adopted;
}

void orphans_adopt(struct tracer *tracer)
{
    if (!tracer->jumps.count && !tracer->throws.count)
        return;
    bool left = true, adopted = true;
    for (unsigned round = 0; round < ADOPTION_ROUNDS && left && adopted; round++)
        adopted = adopt_round(tracer, false, &left);
    if (left && tracer->region.is_function)
        adopt_round(tracer, true, &left);
}
