#include "analyzer/code/exits.h"

#include "analyzer/code/frame.h"
#include "analyzer/code/region_analysis.h"
#include "analyzer/code/sweep.h"

struct exit_search {
    const struct machine_code *text;
    struct range function;
    struct function_exits *exits;
    size_t indirect_jumps; /* Those that the dataflow analysis has not reached. */
};

static void add_target(struct exit_search *search, uint64_t target)
{
    if (!range_contains(search->function, target))
        VECTOR_PUSH(&search->exits->targets, target);
}

static bool is_indirect_jump(const struct instruction *instruction)
{
    return instruction->flow == FLOW_JUMP && !instruction_is_direct(instruction);
}

static void on_instruction(void *context, const struct instruction *instruction,
                           const struct abstract_state *before)
{
    struct exit_search *search = context;
    (void)before;
    search->indirect_jumps -= is_indirect_jump(instruction);
}

static void on_edge(void *context, struct flow_edge edge, const struct abstract_state *state)
{
    (void)state;
    add_target(context, edge.target);
}

static void on_exit_instruction(void *context, const struct instruction *instruction,
                                struct abstract_value target, const struct abstract_state *after)
{
    struct exit_search *search = context;
    const struct machine_code *text = search->text;
    if (!exit_is_return(text, instruction, target))
        search->exits->may_go_elsewhere |=
            exit_is_tail_call(text, target, after) || !frame_is_known(text, after);
}

static uint64_t past_padding(const struct linear_sweep *sweep)
{
    enum {
        MAX_PADDING_LENGTH = 64 /* Functions are aligned to a cache line at most. */
    };
    struct decoder decoder = sweep->decoder;
    struct instruction instruction;
    do
        decoder_next(&decoder, &instruction);
    while (instruction.is_padding && instruction.address - sweep->end < MAX_PADDING_LENGTH);
    return instruction.address;
}

static struct exit_search sweep_function(const struct machine_code *text, struct range function)
{
    struct exit_search search = {
        .text = text, .function = function, .exits = NEW(struct function_exits)};
    struct linear_sweep sweep;
    struct instruction instruction;
    bool falls_through = false;
    for (sweep_begin(&sweep, text, function); sweep_next(&sweep, &instruction);) {
        if (instruction.flow != FLOW_NEXT || !instruction.is_padding)
            falls_through = !instruction_ends_run(&instruction) && instruction.flow != FLOW_CALL;
        if (is_indirect_jump(&instruction))
            search.indirect_jumps++;
        else if (instruction.flow == FLOW_JUMP)
            add_target(&search, instruction.target);
        /* A retpoline calls into itself to replace its return address. */
        else if (instruction.flow == FLOW_CALL && instruction_is_direct(&instruction) &&
                 instruction.target > instruction.address && instruction.target < function.end)
            search.exits->may_go_elsewhere = true;
        falls_through |= sweep_skip_straight_line(&sweep);
    }
    if (falls_through)
        add_target(&search, past_padding(&sweep));
    return search;
}

static struct function_exits *finish(struct exit_search search)
{
    search.exits->may_go_elsewhere |= search.indirect_jumps != 0;
    address_set_finish(&search.exits->targets);
    return search.exits;
}

struct function_exits *exits_by_sweep(const struct machine_code *text, struct range function)
{
    return finish(sweep_function(text, function));
}

struct function_exits *exits_by_dataflow(const struct machine_code *text, struct range function)
{
    struct exit_search search = sweep_function(text, function);
    CLEANUP(region_analysis_destroy_cleanup)
    struct region_analysis *analysis = region_analysis_run(
        text, (struct region){.range = function, .has_known_bounds = true, .starts_at_entry = true},
        NULL, NULL);
    region_analysis_replay(analysis,
                           &(struct block_visitor){.instruction = on_instruction,
                                                   .edge = on_edge,
                                                   .exit = on_exit_instruction},
                           &search);
    return finish(search);
}

void exits_destroy(struct function_exits *exits)
{
    VECTOR_FREE(&exits->targets);
    free(exits);
}
