#include "analyzer/code/walk.h"

#include "analyzer/code/frame.h"

enum {
    MAX_HELPER_LENGTH = 32,
    FARTHEST_RETURN = 400,
};

struct walk {
    struct terrain *terrain;
    const struct machine_code *text;
    const struct visitor *visitor;
    void *context;
    struct decoder decoder;
    struct state state;
    /* While instructions with one predicate run, the state if they are all skipped. */
    struct state skipped;
    uint8_t predicate;
    struct operation comparison; /* Of this instruction or the one before, if kind says so. */
    uint64_t after_call;
};

static void follow(struct walk *walk, struct edge edge, const struct state *state)
{
    if (walk->visitor->edge)
        walk->visitor->edge(walk->context, edge, state);
}

static void mark_data(struct terrain *terrain, struct range data)
{
    for (uint64_t at = data.start; at < data.end && range_contains(terrain->range, at); at++)
        place_at(terrain, at)->marks |= MARK_DATA;
}

static uint64_t code_target(const struct machine_code *text, int64_t number)
{
    uint64_t address = value_as_address(text, number);
    return text->set->alignment > 1 ? address & ~1ULL : address;
}

static bool table_target(const struct terrain *terrain, struct value entry, uint64_t address,
                         uint64_t *target)
{
    const struct machine_code *text = terrain->text;
    int64_t number;
    if (!machine_code_constant(text, address, entry.entry_size, &number))
        return false;
    *target = code_target(text, ((uint64_t)number << entry.shift) + entry.number);
    if (!range_contains(terrain->range, *target))
        return machine_code_has(text, *target);
    return text->set->alignment > 1 ? *target % text->set->alignment == 0
                                    : place_at(terrain, *target)->marks & MARK_INSTRUCTION;
}

/* The range check tells how long a table is. It is believed only if every entry makes sense. */
static bool follow_table(struct walk *walk, struct value entry)
{
    struct terrain *terrain = walk->terrain;
    unsigned size = entry.entry_size < 0 ? -entry.entry_size : entry.entry_size;
    uint64_t near = terrain->range.start, target, inside = 0;
    uint64_t start = near >> 32 ? near + (int32_t)(entry.table - near) : entry.table;
    struct range table = {start, start + walk->state.bound * size};
    terrain->budget -= walk->state.bound;
    for (uint64_t at = table.start; at < table.end; at += size) {
        if (!table_target(terrain, entry, at, &target) || range_contains(table, target))
            return false;
        inside += range_contains(terrain->range, target);
    }
    if (!inside)
        return false;
    mark_data(terrain, table);
    uint64_t previous = TARGET_UNKNOWN;
    for (uint64_t at = table.start; at < table.end; at += size, previous = target)
        if (table_target(terrain, entry, at, &target) && target != previous)
            follow(walk, (struct edge){target, .is_jump = true}, &walk->state);
    return true;
}

/* A loop that probes a large frame ends when the stack pointer reaches a known address. */
static void assume_equal(const struct walk *walk, struct state *state)
{
    unsigned sp = walk->text->arch->sp_slot, a = walk->comparison.a, b = walk->comparison.b;
    unsigned other = a == sp ? b : a;
    if ((a == sp || b == sp) && other != REG_ZERO && state->registers[other].is == IS_STACK)
        state->registers[sp] = state->registers[other];
}

static void jump(struct walk *walk, const struct instruction *instruction)
{
    const struct machine_code *text = walk->text;
    struct state *state = &walk->state;
    if (instruction_is_direct(instruction)) {
        struct value sp = state_sp(text, state);
        bool compares = walk->comparison.kind == OP_COMPARE;
        if (compares && instruction->equality == EQUAL_IF_TAKEN)
            assume_equal(walk, state);
        follow(walk, (struct edge){instruction->target, .is_jump = true}, state);
        state->registers[text->arch->sp_slot] = sp;
        if (compares && instruction->equality == EQUAL_IF_NOT_TAKEN)
            assume_equal(walk, walk->predicate ? &walk->skipped : state);
        return;
    }
    struct value target = state->registers[instruction->via];
    uint64_t address = code_target(text, target.number);
    if (target.is == IS_LINK && walk->visitor->overrun)
        walk->visitor->overrun(walk->context, target.number);
    else if (target.is == IS_NUMBER && address && machine_code_has(text, address) &&
             address != instruction_end(instruction) + 2) /* Thumb's way into Arm code. */
        follow(walk, (struct edge){address, .is_jump = true}, state);
    else if ((target.is != IS_ENTRY || !follow_table(walk, target)) && walk->visitor->leave)
        walk->visitor->leave(walk->context, instruction, target, state);
}

static void run_helper(struct walk *walk, const struct instruction *call)
{
    struct decoder helper = walk->decoder;
    struct instruction instruction;
    decoder_seek(&helper, call->target);
    for (unsigned i = 0; instruction_is_direct(call) && i < MAX_HELPER_LENGTH; i++) {
        decoder_next(&helper, &instruction);
        state_run(walk->text, &instruction, &walk->state);
        if (instruction.flow == FLOW_RETURN && instruction_ends_run(&instruction))
            return;
        if (instruction.flow == FLOW_JUMP && instruction_is_direct(&instruction) &&
            instruction_ends_run(&instruction))
            decoder_seek(&helper, instruction.target);
        else if (instruction.flow != FLOW_NEXT)
            break;
    }
    memset(&walk->state, 0, offsetof(struct state, slots));
}

/* On i386, a function that returns a structure pops the pointer to it. Its first return tells. */
static void pop_arguments(struct walk *walk, uint64_t callee)
{
    struct decoder decoder = walk->decoder;
    struct instruction instruction;
    decoder_seek(&decoder, callee);
    for (unsigned i = 0; i < FARTHEST_RETURN; i++) {
        decoder_next(&decoder, &instruction);
        if (!instruction_ends_run(&instruction))
            continue;
        if (instruction.flow != FLOW_JUMP || !instruction_is_direct(&instruction))
            break;
        if (instruction.target < callee || instruction.target > instruction.address)
            decoder_seek(&decoder, callee = instruction.target);
    }
    struct value *sp = &walk->state.registers[walk->text->arch->sp_slot];
    if (sp->is == IS_STACK)
        sp->number += instruction.popped;
}

static void call(struct walk *walk, const struct instruction *instruction)
{
    const struct machine_code *text = walk->text;
    uint64_t target = instruction->target;
    if (!instruction_is_direct(instruction)) {
        struct value value = walk->state.registers[instruction->via];
        target = code_target(text, value.number);
        if (value.is != IS_NUMBER || !target || !machine_code_has(text, target))
            target = TARGET_UNKNOWN;
    }
    if (!instruction->helper)
        state_call(text, instruction_end(instruction), &walk->state);
    if (walk->visitor->call)
        walk->visitor->call(walk->context, instruction, target, &walk->state);
    if (text->set->callee_pops_arguments && !instruction->helper && target != TARGET_UNKNOWN)
        pop_arguments(walk, target);
    if (instruction->helper == HELPER_TO_RUN)
        run_helper(walk, instruction);
    else if (!instruction->helper && !instruction->predicate && !instruction->is_conditional)
        walk->after_call = instruction_end(instruction);
}

static void end_predicate(struct walk *walk)
{
    if (walk->predicate)
        state_merge(&walk->state, &walk->skipped);
    walk->predicate = 0;
}

static void show(struct walk *walk, const struct instruction *instruction)
{
    if (!walk->visitor->instruction)
        return;
    if (!walk->predicate)
        return walk->visitor->instruction(walk->context, instruction, &walk->state);
    struct state either;
    state_copy(&either, &walk->state);
    state_merge(&either, &walk->skipped);
    walk->visitor->instruction(walk->context, instruction, &either);
}

/* Returns whether the next instruction may run. */
static bool step(struct walk *walk, const struct instruction *instruction)
{
    if (instruction->predicate != walk->predicate)
        end_predicate(walk);
    show(walk, instruction);
    if (instruction->predicate && !walk->predicate) {
        state_copy(&walk->skipped, &walk->state);
        walk->predicate = instruction->predicate;
    }
    uint64_t saved_link = state_run(walk->text, instruction, &walk->state);
    if (saved_link && walk->visitor->overrun) {
        walk->visitor->overrun(walk->context, saved_link);
        return false;
    }
    mark_data(walk->terrain, instruction->literal);
    if (!instruction->is_padding)
        walk->after_call = 0;

    struct operation comparison = {0};
    for (unsigned i = 0; i < instruction->count; i++)
        if (instruction->operations[i].kind == OP_COMPARE)
            walk->comparison = comparison = instruction->operations[i];
    if (instruction->flow == FLOW_CALL)
        call(walk, instruction);
    else if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_RETURN)
        jump(walk, instruction);
    walk->comparison = comparison;

    if (walk->predicate && instruction->flow != FLOW_NEXT && instruction->flow != FLOW_CALL) {
        state_copy(&walk->state, &walk->skipped);
        walk->predicate = 0;
    }
    return !instruction_ends_run(instruction);
}

void walk_block(struct terrain *terrain, uint64_t start, bool is_thumb, const struct state *state,
                const struct visitor *visitor, void *context)
{
    const struct machine_code *text = terrain->text;
    struct walk walk;
    walk.terrain = terrain;
    walk.text = text;
    walk.visitor = visitor;
    walk.context = context;
    walk.decoder = decoder_at(text, start, is_thumb);
    walk.predicate = walk.comparison.kind = walk.after_call = 0;
    state_copy(&walk.state, state);

    struct instruction instruction;
    while (terrain->budget-- > 0) {
        decoder_next(&walk.decoder, &instruction);
        if (instruction.flow == FLOW_INVALID || !step(&walk, &instruction))
            return;
        uint64_t next = walk.decoder.address;
        bool is_inside = range_contains(terrain->range, next);
        unsigned marks = is_inside ? place_at(terrain, next)->marks : 0;
        if (walk.after_call && (!is_inside || marks & (MARK_DATA | MARK_NO_RETURN)))
            return;
        if (!is_inside || marks & MARK_TARGET) {
            end_predicate(&walk);
            return follow(&walk, (struct edge){next, walk.after_call}, &walk.state);
        }
    }
}

bool leave_is_return(const struct machine_code *text, const struct instruction *instruction,
                     struct value target)
{
    return instruction->flow == FLOW_RETURN || value_is_return_address(text, target);
}

bool leave_is_tail_call(const struct machine_code *text, struct value target,
                        const struct state *after)
{
    /* A table of distances is a switch's. One of addresses may hold functions. */
    bool is_switch = target.is == IS_ENTRY && target.number;
    return !is_switch && frame_is_empty(text, after);
}
