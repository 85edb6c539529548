#include "analyzer/code/interpreter.h"

#include "analyzer/code/frame.h"

enum {
    /* In instructions. The longest helper, _savegpr0_14 on PowerPC, has 20. */
    MAX_HELPER_LENGTH = 32,
    /* See pop_arguments(). It is run for every call, so it gives up on a long function. */
    MAX_INSTRUCTIONS_TO_RETURN = 400,
};

struct interpreter {
    struct region_map *map;
    const struct machine_code *text;
    const struct block_visitor *visitor;
    void *context;
    struct decoder decoder;
    struct abstract_state state;
    /* While instructions with one predicate run, the state if they are all skipped. */
    struct abstract_state skipped;
    uint8_t predicate;
    struct operation
        comparison;      /* The OP_COMPARE of this instruction or the one before; or zeroed. */
    uint64_t after_call; /* As in struct flow_edge. */
};

static void follow(struct interpreter *interpreter, struct flow_edge edge,
                   const struct abstract_state *state)
{
    if (interpreter->visitor->edge)
        interpreter->visitor->edge(interpreter->context, edge, state);
}

static void mark_data(struct region_map *map, struct range data)
{
    for (uint64_t at = data.start; at < data.end && range_contains(map->range, at); at++)
        address_info_at(map, at)->marks |= MARK_DATA;
}

/* A value as a code address, without the bit that marks Thumb code. */
static uint64_t code_target(const struct machine_code *text, int64_t number)
{
    uint64_t address = value_as_address(text, number);
    return text->set->alignment > 1 ? address & ~1ULL : address;
}

/* Reads the jump table's entry at `address`. Fails unless its target may be an instruction. */
static bool table_target(const struct region_map *map, struct abstract_value entry,
                         uint64_t address, uint64_t *target)
{
    const struct machine_code *text = map->text;
    int64_t number;
    if (!machine_code_constant(text, address, entry.entry_size, &number))
        return false;
    *target = code_target(text, ((uint64_t)number << entry.shift) + entry.number);
    if (!range_contains(map->range, *target))
        return machine_code_has(text, *target);
    return text->set->alignment > 1 ? *target % text->set->alignment == 0
                                    : address_info_at(map, *target)->marks & MARK_INSTRUCTION;
}

/* Follows each edge of a jump table, whose length is known from the switch's range check. The table
 * is believed only if every entry is plausible and some lead into the region. */
static bool follow_table(struct interpreter *interpreter, struct abstract_value entry)
{
    struct region_map *map = interpreter->map;
    unsigned size = entry.entry_size < 0 ? -entry.entry_size : entry.entry_size;
    uint64_t near = map->range.start, target, inside = 0;
    uint64_t start = near >> 32 ? near + (int32_t)(entry.table - near) : entry.table;
    struct range table = {start, start + interpreter->state.index_bound * size};
    map->budget -= interpreter->state.index_bound;
    for (uint64_t at = table.start; at < table.end; at += size) {
        if (!table_target(map, entry, at, &target) || range_contains(table, target))
            return false;
        inside += range_contains(map->range, target);
    }
    if (!inside)
        return false;
    mark_data(map, table);
    uint64_t previous = TARGET_UNKNOWN;
    for (uint64_t at = table.start; at < table.end; at += size, previous = target)
        if (table_target(map, entry, at, &target) && target != previous)
            follow(interpreter, (struct flow_edge){.target = target, .is_jump = true},
                   &interpreter->state);
    return true;
}

/* With -fstack-clash-protection, a loop lowers the stack pointer a page at a time until it equals
 * another register. The meet loses the stack pointer in that loop; the comparison gives it back. */
static void assume_equal(const struct interpreter *interpreter, struct abstract_state *state)
{
    unsigned sp = interpreter->text->arch->sp_slot, a = interpreter->comparison.a,
             b = interpreter->comparison.b;
    unsigned other = a == sp ? b : a;
    if ((a == sp || b == sp) && other != REG_ZERO && state->registers[other].kind == IS_STACK)
        state->registers[sp] = state->registers[other];
}

static void jump(struct interpreter *interpreter, const struct instruction *instruction)
{
    const struct machine_code *text = interpreter->text;
    struct abstract_state *state = &interpreter->state;
    if (instruction_is_direct(instruction)) {
        struct abstract_value sp = state_sp(text, state);
        bool compares = interpreter->comparison.kind == OP_COMPARE;
        if (compares && instruction->equality == EQUAL_IF_TAKEN)
            assume_equal(interpreter, state);
        follow(interpreter, (struct flow_edge){.target = instruction->target, .is_jump = true},
               state);
        state->registers[text->arch->sp_slot] = sp;
        if (compares && instruction->equality == EQUAL_IF_NOT_TAKEN)
            assume_equal(interpreter, interpreter->predicate ? &interpreter->skipped : state);
        return;
    }
    struct abstract_value target = state->registers[instruction->via];
    uint64_t address = code_target(text, target.number);
    if (target.kind == IS_LINK && interpreter->visitor->noreturn_call)
        interpreter->visitor->noreturn_call(interpreter->context, target.number);
    else if (target.kind == IS_CONSTANT && address && machine_code_has(text, address) &&
             address !=
                 instruction_end(instruction) + 2) /* Not Thumb's "bx pc", which enters Arm code. */
        follow(interpreter, (struct flow_edge){.target = address, .is_jump = true}, state);
    else if ((target.kind != IS_TABLE_ENTRY || !follow_table(interpreter, target)) &&
             interpreter->visitor->exit)
        interpreter->visitor->exit(interpreter->context, instruction, target, state);
}

/* Runs a helper (see enum helper) as part of its caller. If that fails, nothing is known any
 * more. */
static void run_helper(struct interpreter *interpreter, const struct instruction *call)
{
    struct decoder helper = interpreter->decoder;
    struct instruction instruction;
    decoder_seek(&helper, call->target);
    for (unsigned i = 0; instruction_is_direct(call) && i < MAX_HELPER_LENGTH; i++) {
        decoder_next(&helper, &instruction);
        state_run(interpreter->text, &instruction, &interpreter->state);
        if (instruction.flow == FLOW_RETURN && instruction_ends_run(&instruction))
            return;
        if (instruction.flow == FLOW_JUMP && instruction_is_direct(&instruction) &&
            instruction_ends_run(&instruction))
            decoder_seek(&helper, instruction.target);
        else if (instruction.flow != FLOW_NEXT)
            break;
    }
    memset(&interpreter->state, 0, offsetof(struct abstract_state, slots));
}

/* On i386, a function that returns a structure pops the pointer to it, with "ret $4". The first
 * return that is found in the callee tells whether it does. */
static void pop_arguments(struct interpreter *interpreter, uint64_t callee)
{
    struct decoder decoder = interpreter->decoder;
    struct instruction instruction;
    decoder_seek(&decoder, callee);
    for (unsigned i = 0; i < MAX_INSTRUCTIONS_TO_RETURN; i++) {
        decoder_next(&decoder, &instruction);
        if (!instruction_ends_run(&instruction))
            continue;
        if (instruction.flow != FLOW_JUMP || !instruction_is_direct(&instruction))
            break;
        if (instruction.target < callee || instruction.target > instruction.address)
            decoder_seek(&decoder, callee = instruction.target);
    }
    struct abstract_value *sp = &interpreter->state.registers[interpreter->text->arch->sp_slot];
    if (sp->kind == IS_STACK)
        sp->number += instruction.popped;
}

static void call(struct interpreter *interpreter, const struct instruction *instruction)
{
    const struct machine_code *text = interpreter->text;
    uint64_t target = instruction->target;
    if (!instruction_is_direct(instruction)) {
        struct abstract_value value = interpreter->state.registers[instruction->via];
        target = code_target(text, value.number);
        if (value.kind != IS_CONSTANT || !target || !machine_code_has(text, target))
            target = TARGET_UNKNOWN;
    }
    if (!instruction->helper)
        state_call(text, instruction_end(instruction), &interpreter->state);
    if (interpreter->visitor->call)
        interpreter->visitor->call(interpreter->context, instruction, target, &interpreter->state);
    if (text->set->callee_pops_arguments && !instruction->helper && target != TARGET_UNKNOWN)
        pop_arguments(interpreter, target);
    if (instruction->helper == HELPER_TO_RUN)
        run_helper(interpreter, instruction);
    else if (!instruction->helper && !instruction->predicate && !instruction->is_conditional)
        interpreter->after_call = instruction_end(instruction);
}

/* Joins the path on which a run of predicated instructions ran with the one that skipped them. */
static void end_predicate(struct interpreter *interpreter)
{
    if (interpreter->predicate)
        state_meet(&interpreter->state, &interpreter->skipped);
    interpreter->predicate = 0;
}

static void visit_instruction(struct interpreter *interpreter,
                              const struct instruction *instruction)
{
    if (!interpreter->visitor->instruction)
        return;
    if (!interpreter->predicate)
        return interpreter->visitor->instruction(interpreter->context, instruction,
                                                 &interpreter->state);
    struct abstract_state either;
    state_copy(&either, &interpreter->state);
    state_meet(&either, &interpreter->skipped);
    interpreter->visitor->instruction(interpreter->context, instruction, &either);
}

/* Returns whether the next instruction may run. */
static bool step(struct interpreter *interpreter, const struct instruction *instruction)
{
    if (instruction->predicate != interpreter->predicate)
        end_predicate(interpreter);
    visit_instruction(interpreter, instruction);
    if (instruction->predicate && !interpreter->predicate) {
        state_copy(&interpreter->skipped, &interpreter->state);
        interpreter->predicate = instruction->predicate;
    }
    uint64_t saved_link = state_run(interpreter->text, instruction, &interpreter->state);
    if (saved_link && interpreter->visitor->noreturn_call) {
        interpreter->visitor->noreturn_call(interpreter->context, saved_link);
        return false;
    }
    mark_data(interpreter->map, instruction->literal);
    if (!instruction->is_padding)
        interpreter->after_call = 0;

    struct operation comparison = {0};
    for (unsigned i = 0; i < instruction->count; i++)
        if (instruction->operations[i].kind == OP_COMPARE)
            interpreter->comparison = comparison = instruction->operations[i];
    if (instruction->flow == FLOW_CALL)
        call(interpreter, instruction);
    else if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_RETURN)
        jump(interpreter, instruction);
    interpreter->comparison = comparison;

    if (interpreter->predicate && instruction->flow != FLOW_NEXT &&
        instruction->flow != FLOW_CALL) {
        state_copy(&interpreter->state, &interpreter->skipped);
        interpreter->predicate = 0;
    }
    return !instruction_ends_run(instruction);
}

void interpret_block(struct region_map *map, uint64_t start, bool is_thumb,
                     const struct abstract_state *state, const struct block_visitor *visitor,
                     void *context)
{
    const struct machine_code *text = map->text;
    struct interpreter interpreter;
    interpreter.map = map;
    interpreter.text = text;
    interpreter.visitor = visitor;
    interpreter.context = context;
    interpreter.decoder = decoder_at(text, start, is_thumb);
    interpreter.predicate = interpreter.comparison.kind = interpreter.after_call = 0;
    state_copy(&interpreter.state, state);

    struct instruction instruction;
    while (map->budget-- > 0) {
        decoder_next(&interpreter.decoder, &instruction);
        if (instruction.flow == FLOW_INVALID || !step(&interpreter, &instruction))
            return;
        uint64_t next = interpreter.decoder.address;
        bool is_inside = range_contains(map->range, next);
        unsigned marks = is_inside ? address_info_at(map, next)->marks : 0;
        if (interpreter.after_call && (!is_inside || marks & (MARK_DATA | MARK_NO_RETURN)))
            return;
        if (!is_inside || marks & MARK_BLOCK_START) {
            end_predicate(&interpreter);
            return follow(&interpreter,
                          (struct flow_edge){.target = next, .after_call = interpreter.after_call},
                          &interpreter.state);
        }
    }
}

bool exit_is_return(const struct machine_code *text, const struct instruction *instruction,
                    struct abstract_value target)
{
    return instruction->flow == FLOW_RETURN || value_is_return_address(text, target);
}

bool exit_is_tail_call(const struct machine_code *text, struct abstract_value target,
                       const struct abstract_state *after)
{
    /* A table of offsets belongs to a switch. A table of addresses may hold function pointers. */
    bool is_switch = target.kind == IS_TABLE_ENTRY && target.number;
    return !is_switch && frame_is_empty(text, after);
}
