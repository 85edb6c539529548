#include "analyzer/code/frame.h"

static bool points_into(const struct abstract_state *state, unsigned reg, enum stack_base base)
{
    return state->registers[reg].kind == IS_STACK && state->registers[reg].base == base;
}

/* Whether x86's frame pointer points at its own saved copy, as after "push %rbp; mov %rsp,%rbp". It
 * is then a better base than the stack pointer, which a callee that pops its arguments may move. */
static bool has_frame_record(const struct machine_code *text, const struct abstract_state *state)
{
    unsigned reg = text->set->frame_register;
    struct abstract_value value = state->registers[reg];
    if (text->arch->link_slot != NO_SLOT || value.kind != IS_STACK)
        return false;
    for (const struct stack_slot *slot = state->slots; slot < state->slots + state->slot_count;
         slot++)
        if (slot->offset == value.number && slot->base == value.base)
            return slot->value.kind == IS_INITIAL && slot->value.reg == reg;
    return false;
}

/* The register from which addresses with this base are best found, or NO_SLOT. */
static unsigned base_register_for(const struct machine_code *text,
                                  const struct abstract_state *state, enum stack_base base)
{
    unsigned sp = text->arch->sp_slot, frame = text->set->frame_register, found = NO_SLOT;
    if (points_into(state, frame, base) &&
        (!points_into(state, sp, base) || has_frame_record(text, state)))
        return frame;
    if (points_into(state, sp, base))
        return sp;
    for (unsigned reg = 0; reg < SLOT_EXTRA; reg++)
        if (points_into(state, reg, base) &&
            (found == NO_SLOT || text->arch->callee_saved >> reg & 1))
            found = reg;
    return found;
}

/* The CFA minus the stack pointer at the entry. */
static int cfa_offset(const struct arch *arch)
{
    return arch->link_slot == NO_SLOT ? arch->word_size : arch->cfa_above_sp;
}

static bool find_cfa(const struct machine_code *text, const struct abstract_state *state,
                     struct unwind_rule *rule)
{
    int above = cfa_offset(text->arch);
    unsigned sp = text->arch->sp_slot, reg = base_register_for(text, state, BASE_ENTRY);
    /* The back chain is preferred to the frame pointer, which a leaf callee may have saved in the
     * red zone, where the stack dump does not reach. */
    if (text->set->has_back_chain && reg != sp && state->has_back_chain) {
        rule->cfa = (struct value_rule){.kind = VALUE_AT_REGISTER, .base = sp};
        return true;
    }
    if (reg != NO_SLOT) {
        rule->cfa = (struct value_rule){
            .kind = VALUE_REGISTER, .base = reg, .offset = above - state->registers[reg].number};
        return true;
    }
    /* After realigning the stack, a function may keep the old address in its new frame. */
    reg = base_register_for(text, state, BASE_ALIGNED);
    for (unsigned i = 0; reg != NO_SLOT && i < state->slot_count; i++) {
        const struct stack_slot *slot = &state->slots[i];
        if (slot->base != BASE_ALIGNED || slot->value.kind != IS_STACK)
            continue;
        rule->cfa = (struct value_rule){.kind = VALUE_AT_REGISTER,
                                        .base = reg,
                                        .offset = slot->offset - state->registers[reg].number};
        rule->cfa_addend = above - slot->value.number;
        return true;
    }
    return false;
}

/* A dump holds nothing below the stack pointer. */
static bool is_below_stack(const struct machine_code *text, const struct abstract_state *state,
                           const struct stack_slot *slot)
{
    struct abstract_value sp = state_sp(text, state);
    return sp.kind == IS_STACK && sp.base == slot->base && slot->offset < sp.number;
}

/* Where the register's initial value is now. A copy on the stack is preferred to the register
 * itself, since the copy stays right even if a decoder has overlooked a write to the register. */
static struct value_rule find_initial(const struct machine_code *text,
                                      const struct abstract_state *state, unsigned reg)
{
    for (const struct stack_slot *slot = state->slots; slot < state->slots + state->slot_count;
         slot++) {
        if (slot->value.reg != reg || slot->value.kind != IS_INITIAL ||
            is_below_stack(text, state, slot))
            continue;
        if (slot->base == BASE_ENTRY)
            return (struct value_rule){
                .slot = reg, .kind = VALUE_AT_CFA, .offset = slot->offset - cfa_offset(text->arch)};
        unsigned anchor = base_register_for(text, state, BASE_ALIGNED);
        if (anchor != NO_SLOT)
            return (struct value_rule){.slot = reg,
                                       .kind = VALUE_AT_REGISTER,
                                       .base = anchor,
                                       .offset = slot->offset - state->registers[anchor].number};
    }
    /* The register itself is tried first, then each register in turn. */
    for (unsigned i = 0; i <= SLOT_PC; i++) {
        unsigned holder = i ? i - 1 : reg;
        if (state->registers[holder].kind == IS_INITIAL && state->registers[holder].reg == reg)
            return (struct value_rule){.slot = reg, .kind = VALUE_REGISTER, .base = holder};
    }
    return (struct value_rule){.slot = reg, .kind = VALUE_UNDEFINED};
}

/* A register that still holds its own initial value needs no entry. */
static void add_saved(struct unwind_rule *rule, struct value_rule value)
{
    if (value.kind != VALUE_REGISTER || value.base != value.slot)
        rule->saved[rule->count++] = value;
}

static bool find_cfa_and_return_address(const struct machine_code *text,
                                        const struct abstract_state *state,
                                        struct unwind_rule *rule)
{
    rule_init(rule, METHOD_ANALYZED, TRUST_CHECKED);
    struct value_rule return_address = find_initial(text, state, return_address_register(text));
    rule->return_slot = return_address.slot = text->set->return_slot;
    add_saved(rule, return_address);
    return return_address.kind != VALUE_UNDEFINED && find_cfa(text, state, rule);
}

bool frame_rule(const struct machine_code *text, const struct abstract_state *state,
                struct unwind_rule *rule)
{
    const struct arch *arch = text->arch;
    if (!find_cfa_and_return_address(text, state, rule))
        return false;
    for (uint64_t left = arch->callee_saved & ~(1ULL << arch->sp_slot); left; left &= left - 1)
        add_saved(rule, find_initial(text, state, __builtin_ctzll(left)));
    return true;
}

bool frame_is_known(const struct machine_code *text, const struct abstract_state *state)
{
    struct unwind_rule rule;
    return find_cfa_and_return_address(text, state, &rule);
}

bool frame_is_empty(const struct machine_code *text, const struct abstract_state *state)
{
    unsigned link = text->arch->link_slot;
    return value_equal(state_sp(text, state), (struct abstract_value){.kind = IS_STACK}) &&
           (link == NO_SLOT || value_is_return_address(text, state->registers[link]));
}

bool frame_is_restored(const struct machine_code *text, const struct abstract_state *state)
{
    const struct arch *arch = text->arch;
    uint64_t left = arch->callee_saved & ~(1ULL << arch->sp_slot) & ~text->set->unchecked_at_return;
    for (; left; left &= left - 1) {
        struct abstract_value value = state->registers[__builtin_ctzll(left)];
        if (value.kind != IS_INITIAL || value.reg != __builtin_ctzll(left))
            return false;
    }
    return true;
}

/* On x86 only the first push counts, since a register that is pushed later may be an argument. */
bool frame_has_saves(const struct machine_code *text, const struct abstract_state *state)
{
    for (const struct stack_slot *slot = state->slots; slot < state->slots + state->slot_count;
         slot++)
        if (slot->value.kind == IS_INITIAL &&
            (text->arch->link_slot != NO_SLOT || slot->base == BASE_ALIGNED ||
             slot->offset == -text->arch->word_size))
            return true;
    return false;
}

bool frames_agree(const struct machine_code *text, const struct abstract_state *a,
                  const struct abstract_state *b)
{
    struct abstract_state common;
    state_copy(&common, a);
    /* A back chain would reconcile any two frames. */
    common.has_back_chain &=
        state_sp(text, a).kind != IS_STACK || state_sp(text, b).kind != IS_STACK;
    return !state_meet(&common, b) || frame_is_known(text, &common) || !frame_is_known(text, a) ||
           !frame_is_known(text, b);
}

enum balance frame_balance(const struct machine_code *text, struct abstract_value target,
                           const struct abstract_state *after)
{
    struct abstract_value sp = state_sp(text, after);
    if (sp.kind != IS_STACK || sp.base != BASE_ENTRY)
        return BALANCE_UNKNOWN;
    if (sp.number != popped_by_return(text))
        return UNBALANCED;
    return value_is_return_address(text, target) ? BALANCED : BALANCE_UNKNOWN;
}
