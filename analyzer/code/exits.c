#include "analyzer/code/exits.h"

#include "analyzer/code/flow.h"
#include "analyzer/code/frame.h"
#include "analyzer/code/sweep.h"

struct search {
    const struct machine_code *text;
    struct range function;
    struct exits *exits;
    size_t indirect_jumps; /* Those that have yet to be explained. */
};

static void add_target(struct search *search, uint64_t target)
{
    if (!range_contains(search->function, target))
        VECTOR_PUSH(&search->exits->targets, target);
}

static bool is_indirect_jump(const struct instruction *instruction)
{
    return instruction->flow == FLOW_JUMP && !instruction_is_direct(instruction);
}

static void on_instruction(void *context, const struct instruction *instruction,
                           const struct state *before)
{
    struct search *search = context;
    (void)before;
    search->indirect_jumps -= is_indirect_jump(instruction);
}

static void on_edge(void *context, struct edge edge, const struct state *state)
{
    (void)state;
    add_target(context, edge.target);
}

static void on_leave(void *context, const struct instruction *instruction, struct value target,
                     const struct state *after)
{
    struct search *search = context;
    const struct machine_code *text = search->text;
    if (!leave_is_return(text, instruction, target))
        search->exits->is_open |=
            leave_is_tail_call(text, target, after) || !frame_is_known(text, after);
}

static uint64_t past_padding(const struct sweep *sweep)
{
    enum {
        MAX_PADDING_LENGTH = 64
    };
    struct decoder decoder = sweep->decoder;
    struct instruction instruction;
    do
        decoder_next(&decoder, &instruction);
    while (instruction.is_padding && instruction.address - sweep->end < MAX_PADDING_LENGTH);
    return instruction.address;
}

static struct search skim(const struct machine_code *text, struct range function)
{
    struct search search = {text, function, NEW(struct exits)};
    struct sweep sweep;
    struct instruction instruction;
    bool runs_on = false;
    for (sweep_begin(&sweep, text, function); sweep_next(&sweep, &instruction);) {
        if (instruction.flow != FLOW_NEXT || !instruction.is_padding)
            runs_on = !instruction_ends_run(&instruction) && instruction.flow != FLOW_CALL;
        if (is_indirect_jump(&instruction))
            search.indirect_jumps++;
        else if (instruction.flow == FLOW_JUMP)
            add_target(&search, instruction.target);
        /* A retpoline calls into itself to replace its return address. */
        else if (instruction.flow == FLOW_CALL && instruction_is_direct(&instruction) &&
                 instruction.target > instruction.address && instruction.target < function.end)
            search.exits->is_open = true;
        runs_on |= sweep_hurry(&sweep);
    }
    if (runs_on)
        add_target(&search, past_padding(&sweep));
    return search;
}

static struct exits *finish(struct search search)
{
    search.exits->is_open |= search.indirect_jumps != 0;
    address_set_finish(&search.exits->targets);
    return search.exits;
}

struct exits *exits_skim(const struct machine_code *text, struct range function)
{
    return finish(skim(text, function));
}

struct exits *exits_follow(const struct machine_code *text, struct range function)
{
    struct search search = skim(text, function);
    CLEANUP(flow_destroy_cleanup)
    struct flow *flow = flow_create(text, (struct region){function, true, true}, NULL, NULL);
    flow_replay(flow, &(struct visitor){on_instruction, NULL, on_edge, on_leave}, &search);
    return finish(search);
}

void exits_destroy(struct exits *exits)
{
    VECTOR_FREE(&exits->targets);
    free(exits);
}
