#include "analyzer/code/frame.h"

static bool points_into(const struct state *state, unsigned reg, enum stack_base base)
{
    return state->registers[reg].is == IS_STACK && state->registers[reg].base == base;
}

/* x86's frame pointer, when it points at its own saved copy. It outlasts callees that pop their
 * arguments, and a walk that has lost the stack pointer. */
static bool has_frame_record(const struct machine_code *text, const struct state *state)
{
    unsigned reg = text->set->frame_register;
    struct value value = state->registers[reg];
    if (text->arch->link_slot != NO_SLOT || value.is != IS_STACK)
        return false;
    for (const struct stack_slot *slot = state->slots; slot < state->slots + state->slot_count;
         slot++)
        if (slot->offset == value.number && slot->base == value.base)
            return slot->value.is == IS_INITIAL && slot->value.base == reg;
    return false;
}

/* The register from which addresses with this base are best found, or NO_SLOT. */
static unsigned anchor_of(const struct machine_code *text, const struct state *state,
                          enum stack_base base)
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

static bool find_cfa(const struct machine_code *text, const struct state *state,
                     struct unwind_rule *rule)
{
    int above = cfa_offset(text->arch);
    unsigned sp = text->arch->sp_slot, reg = anchor_of(text, state, BASE_ENTRY);
    /* The chain outlasts the frame register, which a callee may have saved below the dump. */
    if (text->set->has_back_chain && reg != sp && state->is_chained) {
        rule->cfa = (struct value_rule){.kind = VALUE_AT_REGISTER, .base = sp};
        return true;
    }
    if (reg != NO_SLOT) {
        rule->cfa = (struct value_rule){
            .kind = VALUE_REGISTER, .base = reg, .offset = above - state->registers[reg].number};
        return true;
    }
    /* After realigning the stack, a function may keep the old address in its new frame. */
    reg = anchor_of(text, state, BASE_ALIGNED);
    for (unsigned i = 0; reg != NO_SLOT && i < state->slot_count; i++) {
        const struct stack_slot *slot = &state->slots[i];
        if (slot->base != BASE_ALIGNED || slot->value.is != IS_STACK)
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
static bool is_below_stack(const struct machine_code *text, const struct state *state,
                           const struct stack_slot *slot)
{
    struct value sp = state_sp(text, state);
    return sp.is == IS_STACK && sp.base == slot->base && slot->offset < sp.number;
}

/* Where the register's initial value is now. A saved copy is preferred to the register itself,
 * which would stay right even if a decoder had overlooked a write. */
static struct value_rule find_initial(const struct machine_code *text, const struct state *state,
                                      unsigned reg)
{
    for (const struct stack_slot *slot = state->slots; slot < state->slots + state->slot_count;
         slot++) {
        if (slot->value.base != reg || slot->value.is != IS_INITIAL ||
            is_below_stack(text, state, slot))
            continue;
        if (slot->base == BASE_ENTRY)
            return (struct value_rule){reg, VALUE_AT_CFA,
                                       .offset = slot->offset - cfa_offset(text->arch)};
        unsigned anchor = anchor_of(text, state, BASE_ALIGNED);
        if (anchor != NO_SLOT)
            return (struct value_rule){reg, VALUE_AT_REGISTER, anchor,
                                       .offset = slot->offset - state->registers[anchor].number};
    }
    for (unsigned i = 0; i <= SLOT_PC; i++) {
        unsigned holder = i ? i - 1 : reg;
        if (state->registers[holder].is == IS_INITIAL && state->registers[holder].base == reg)
            return (struct value_rule){reg, VALUE_REGISTER, holder};
    }
    return (struct value_rule){reg, VALUE_UNDEFINED};
}

static void add_entry(struct unwind_rule *rule, struct value_rule value)
{
    if (value.kind != VALUE_REGISTER || value.base != value.slot)
        rule->saved[rule->count++] = value;
}

/* The part of a rule that every caller needs. */
static bool find_essentials(const struct machine_code *text, const struct state *state,
                            struct unwind_rule *rule)
{
    memset(rule, 0, offsetof(struct unwind_rule, saved));
    struct value_rule return_address = find_initial(text, state, return_address_base(text));
    rule->method = METHOD_ANALYZED;
    rule->return_slot = return_address.slot = text->set->return_slot;
    add_entry(rule, return_address);
    return return_address.kind != VALUE_UNDEFINED && find_cfa(text, state, rule);
}

bool frame_rule(const struct machine_code *text, const struct state *state,
                struct unwind_rule *rule)
{
    const struct arch *arch = text->arch;
    if (!find_essentials(text, state, rule))
        return false;
    for (uint64_t left = arch->callee_saved & ~(1ULL << arch->sp_slot); left; left &= left - 1)
        add_entry(rule, find_initial(text, state, __builtin_ctzll(left)));
    return true;
}

bool frame_is_known(const struct machine_code *text, const struct state *state)
{
    struct unwind_rule rule;
    return find_essentials(text, state, &rule);
}

bool frame_is_empty(const struct machine_code *text, const struct state *state)
{
    unsigned link = text->arch->link_slot;
    return value_equal(state_sp(text, state), (struct value){.is = IS_STACK}) &&
           (link == NO_SLOT || value_is_return_address(text, state->registers[link]));
}

bool frame_is_restored(const struct machine_code *text, const struct state *state)
{
    const struct arch *arch = text->arch;
    uint64_t left = arch->callee_saved & ~(1ULL << arch->sp_slot) & ~text->set->unchecked_at_return;
    for (; left; left &= left - 1) {
        struct value value = state->registers[__builtin_ctzll(left)];
        if (value.is != IS_INITIAL || value.base != __builtin_ctzll(left))
            return false;
    }
    return true;
}

/* On x86, saves come first: a register that is pushed later may be an argument. */
bool frame_has_saves(const struct machine_code *text, const struct state *state)
{
    for (const struct stack_slot *slot = state->slots; slot < state->slots + state->slot_count;
         slot++)
        if (slot->value.is == IS_INITIAL &&
            (text->arch->link_slot != NO_SLOT || slot->base == BASE_ALIGNED ||
             slot->offset == -text->arch->word_size))
            return true;
    return false;
}

bool frames_agree(const struct machine_code *text, const struct state *a, const struct state *b)
{
    struct state common;
    state_copy(&common, a);
    /* A back chain would reconcile any two frames. */
    common.is_chained &= state_sp(text, a).is != IS_STACK || state_sp(text, b).is != IS_STACK;
    return !state_merge(&common, b) || frame_is_known(text, &common) || !frame_is_known(text, a) ||
           !frame_is_known(text, b);
}
