#include "analyzer/code/frame_pointer.h"

#include "analyzer/code/frame.h"
#include "analyzer/code/sweep.h"

enum {
    /* In instructions. A prologue has up to nine, but GCC schedules dozens of others among them. */
    MAX_PROLOGUE_LENGTH = 96,
    /* In instructions. Nearly all code comes to a call or an epilogue sooner. */
    MAX_LOOKAHEAD = 256,
};

/* Runs the straight-line code at the start of the range, up to its last save. Sets the state there,
 * and returns that address. */
static uint64_t run_prologue(const struct machine_code *text, struct range range,
                             struct abstract_state *state)
{
    unsigned frame_register = text->set->frame_register;
    struct decoder decoder = decoder_at(text, range.start, false);
    uint64_t body = range.start;
    struct abstract_state ahead;
    state_at_entry(text, range.start, state);
    state_copy(&ahead, state);
    for (unsigned i = 0; i < MAX_PROLOGUE_LENGTH && decoder.address < range.end; i++) {
        struct instruction instruction;
        decoder_next(&decoder, &instruction);
        if (instruction.flow != FLOW_NEXT)
            break;
        state_run(text, &instruction, &ahead);
        bool saves = ahead.slot_count > state->slot_count;
        /* Any other move of the stack pointer makes room for variables, or starts the epilogue. */
        if (!saves && !value_equal(state_sp(text, &ahead), state_sp(text, state)))
            break;
        if (saves ||
            !value_equal(ahead.registers[frame_register], state->registers[frame_register])) {
            state_copy(state, &ahead);
            body = decoder.address;
        }
    }
    return body;
}

static bool rule_at(const struct machine_code *text, struct range prologue,
                    struct unwind_rule *rule)
{
    struct abstract_state state;
    run_prologue(text, prologue, &state);
    return frame_rule(text, &state, rule);
}

static bool saves_register(const struct machine_code *text, const struct instruction *instruction,
                           uint64_t registers)
{
    const struct operation *first = instruction->operations;
    return instruction->count && first->kind == OP_STORE && first->a == text->arch->sp_slot &&
           first->reg < SLOT_COUNT && registers >> first->reg & 1;
}

/* A second function would follow a return or jump, with no earlier jump leading to it or past it,
 * and be aligned or start with a save. Or it would follow a call, and save the frame pointer. */
static bool is_one_function(const struct machine_code *text, struct range range)
{
    struct linear_sweep sweep;
    struct instruction instruction;
    uint64_t farthest = range.start;
    bool has_ended = false, may_have_ended = false;
    for (sweep_begin(&sweep, text, range); sweep_next(&sweep, &instruction);) {
        if (may_have_ended && (instruction.is_padding || instruction.flow == FLOW_TRAP))
            continue;
        if (has_ended && (instruction.address % text->set->entry_alignment == 0 ||
                          saves_register(text, &instruction, text->arch->callee_saved)))
            return false;
        if (may_have_ended && saves_register(text, &instruction, 1ULL << text->set->frame_register))
            return false;
        if (instruction.flow == FLOW_JUMP && instruction_is_direct(&instruction) &&
            instruction.target < range.end)
            farthest = max_u64(farthest, instruction.target);
        may_have_ended = instruction_ends_run(&instruction) || instruction.flow == FLOW_CALL;
        has_ended = instruction_ends_run(&instruction) && farthest <= instruction.address;
        if (!may_have_ended)
            sweep_skip_straight_line(&sweep);
    }
    return true;
}

struct frame_pointer_function *frame_pointer_examine(const struct machine_code *text,
                                                     struct range range)
{
    struct abstract_state state;
    struct unwind_rule rule;
    uint64_t body = run_prologue(text, range, &state);
    bool is_found = frame_rule(text, &state, &rule) && rule.cfa.kind == VALUE_REGISTER &&
                    rule.cfa.base == text->set->frame_register && is_one_function(text, range);
    struct frame_pointer_function *function = NEW(struct frame_pointer_function);
    *function = (struct frame_pointer_function){.is_found = is_found, .range = range, .body = body};
    if (is_found)
        memcpy(&function->rule, &rule, rule_size(&rule));
    return function;
}

/* Whether the frame is whole at an address. It is if some path from there makes a call, or reloads
 * every saved register, before it leaves the function. */
static bool is_frame_whole(const struct machine_code *text, struct range range, uint64_t address,
                           const struct unwind_rule *rule)
{
    unsigned frame_register = text->set->frame_register;
    uint64_t to_reload = 0;
    for (unsigned i = 0; i < rule->count; i++)
        to_reload |= 1ULL << rule->saved[i].slot & text->arch->callee_saved;
    struct decoder decoder = decoder_at(text, address, false);
    for (unsigned i = 0; i < MAX_LOOKAHEAD && range_contains(range, decoder.address); i++) {
        struct instruction instruction;
        decoder_next(&decoder, &instruction);
        for (unsigned j = 0; j < instruction.count; j++) {
            const struct operation *operation = &instruction.operations[j];
            if (operation->kind == OP_LOAD && operation->a == text->arch->sp_slot &&
                operation->reg < SLOT_COUNT)
                to_reload &= ~(1ULL << operation->reg);
            if (operation->reg == frame_register)
                return operation->kind == OP_LOAD && !to_reload;
        }
        if (instruction.flow == FLOW_CALL)
            return true;
        if (!instruction_ends_run(&instruction))
            continue;
        if (instruction.flow != FLOW_JUMP || !instruction_is_direct(&instruction) ||
            instruction.target == range.start)
            return false;
        decoder_seek(&decoder, instruction.target);
    }
    return false;
}

bool frame_pointer_rule(const struct machine_code *text,
                        const struct frame_pointer_function *function, uint64_t address,
                        bool in_call, struct unwind_rule *rule)
{
    if (address < function->body)
        return rule_at(text, (struct range){function->range.start, address}, rule);
    memcpy(rule, &function->rule, rule_size(&function->rule));
    return in_call || address == function->body ||
           is_frame_whole(text, function->range, address, rule);
}

bool frame_pointer_offer_prologue(const struct machine_code *text,
                                  const struct frame_pointer_function *function,
                                  bool (*accept)(void *context, const struct unwind_rule *rule),
                                  void *context)
{
    struct decoder decoder = decoder_at(text, function->range.start, false);
    struct abstract_state state;
    struct unwind_rule rule;
    state_at_entry(text, decoder.address, &state);
    while (decoder.address < function->body) {
        if (frame_rule(text, &state, &rule) && accept(context, &rule))
            return true;
        struct instruction instruction;
        decoder_next(&decoder, &instruction);
        state_run(text, &instruction, &state);
    }
    return accept(context, &function->rule);
}
