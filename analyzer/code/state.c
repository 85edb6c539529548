#include "analyzer/code/state.h"

enum {
    /* Keeps stack offsets within the 32 bits that a slot and a rule have for them. */
    MAX_FRAME_SIZE = 1 << 30,
    /* In entries. A comparison with a larger number is taken for no switch's range check. */
    MAX_TABLE_SIZE = 1 << 14,
    MAX_ENTRY_SHIFT = 3, /* A table's entries are scaled by 8 at most. */
    BYTE_MASK = 0xff,    /* An AND with this or more extends a value, and bounds no index. */
    MAX_SLOTS_FOR_GOT = MAX_STACK_SLOTS / 2, /* Copies of it must leave room for saves. */
};

static const struct abstract_value unknown = {0};

static struct abstract_value number(int64_t number)
{
    return (struct abstract_value){.kind = IS_CONSTANT, .number = number};
}

static struct abstract_value initial(unsigned reg)
{
    return (struct abstract_value){.kind = IS_INITIAL, .reg = reg};
}

void state_at_entry(const struct machine_code *text, uint64_t address, struct abstract_state *state)
{
    const struct arch *arch = text->arch;
    memset(state, 0, offsetof(struct abstract_state, slots));
    for (uint64_t left = arch->callee_saved; left; left &= left - 1)
        state->registers[__builtin_ctzll(left)] = initial(__builtin_ctzll(left));
    state->registers[arch->sp_slot] = (struct abstract_value){.kind = IS_STACK, .base = BASE_ENTRY};
    if (arch->link_slot == NO_SLOT)
        state->slots[state->slot_count++] =
            (struct stack_slot){.offset = 0, .base = BASE_ENTRY, .value = initial(SLOT_PC)};
    else
        state->registers[arch->link_slot] = initial(arch->link_slot);
    if (text->set->entry_register != NO_SLOT)
        state->registers[text->set->entry_register] = number(address);
}

bool state_enter_lazy_resolver(const struct machine_code *text, struct abstract_state *state)
{
    const struct arch *arch = text->arch;
    struct lazy_resolver_entry resolver = text->set->lazy_resolver;
    if (resolver.pushed) {
        state->registers[arch->sp_slot].number = -resolver.pushed;
        state->slots[state->slot_count++] = (struct stack_slot){
            .offset = -arch->word_size, .base = BASE_ENTRY, .value = initial(arch->link_slot)};
    } else if (resolver.link_copy) {
        state->registers[resolver.link_copy] = initial(arch->link_slot);
    } else {
        return false;
    }
    state->registers[arch->link_slot] = unknown;
    return true;
}

static struct abstract_value read_register(const struct abstract_state *state, unsigned reg)
{
    return reg == REG_ZERO ? number(0) : state->registers[reg];
}

static struct abstract_value plus(const struct machine_code *text, struct abstract_value value,
                                  uint64_t addend)
{
    if (!addend)
        return value;
    if (value.kind == IS_UNKNOWN || value.kind == IS_INITIAL || value.kind == IS_LINK)
        return unknown;
    value.number = sign_extend(value.number + addend, text->arch->word_size * 8);
    if (value.kind == IS_STACK && (value.number < -MAX_FRAME_SIZE || value.number > MAX_FRAME_SIZE))
        return unknown;
    return value;
}

static struct abstract_value shifted(struct abstract_value value, unsigned shift)
{
    if (!shift)
        return value;
    if (value.kind == IS_CONSTANT)
        return number((uint64_t)value.number << shift);
    if (value.kind != IS_TABLE_ENTRY || value.number || value.shift + shift > MAX_ENTRY_SHIFT)
        return unknown;
    value.shift += shift;
    return value;
}

static struct abstract_value sum(const struct machine_code *text,
                                 const struct abstract_state *state,
                                 const struct operation *operation)
{
    struct abstract_value a = read_register(state, operation->a);
    if (operation->b == REG_ZERO)
        return plus(text, a, operation->number);
    struct abstract_value b = shifted(state->registers[operation->b], operation->shift);
    if (a.kind != IS_CONSTANT && b.kind != IS_CONSTANT)
        return unknown;
    uint64_t constant = (uint64_t)(a.kind == IS_CONSTANT ? a : b).number + operation->number;
    struct abstract_value other = a.kind == IS_CONSTANT ? b : a;
    if (constant && (other.kind == IS_UNKNOWN || other.kind == IS_INITIAL))
        other = (struct abstract_value){.kind = IS_INDEXED};
    return plus(text, other, constant);
}

static struct abstract_value extended(const struct machine_code *text, struct abstract_value value,
                                      int size)
{
    unsigned bytes = size < 0 ? -size : size;
    if (bytes >= text->arch->word_size)
        return value;
    if (value.kind == IS_CONSTANT)
        return number(size < 0 ? sign_extend(value.number, bytes * 8)
                               : value.number & ((1LL << bytes * 8) - 1));
    if (value.kind != IS_TABLE_ENTRY || value.number || value.shift)
        return unknown;
    if (value.entry_size == -size)
        value.entry_size = size;
    return value;
}

static struct abstract_value load(const struct machine_code *text, struct abstract_state *state,
                                  struct abstract_value address, int size)
{
    int64_t found;
    uint64_t constant = value_as_address(text, address.number);
    switch (address.kind) {
    case IS_STACK:
        if (size != text->arch->word_size && -size != text->arch->word_size)
            return unknown;
        for (unsigned i = 0; i < state->slot_count; i++)
            if (state->slots[i].offset == address.number && state->slots[i].base == address.base)
                return state->slots[i].value;
        return unknown;
    case IS_CONSTANT:
        return machine_code_constant(text, constant, size, &found) ? plus(text, number(0), found)
                                                                   : unknown;
    case IS_TABLE_ENTRY: /* The range check was for the table that gave this index. */
        state->index_bound = 0;
        /* fall through */
    case IS_INDEXED:
        return (struct abstract_value){
            .kind = IS_TABLE_ENTRY, .table = constant, .entry_size = size};
    default:
        return unknown;
    }
}

static void remove_slot(struct abstract_state *state, unsigned index)
{
    memmove(&state->slots[index], &state->slots[index + 1],
            (--state->slot_count - index) * sizeof *state->slots);
}

/* Local variables may change through pointers, so they are not tracked. A slot is kept only for
 * what a function saves once and reads back: the first copy of a register's initial value, the old
 * stack pointer, and the GOT pointer. */
static bool is_worth_a_slot(const struct machine_code *text, const struct abstract_state *state,
                            unsigned reg)
{
    struct abstract_value value = read_register(state, reg);
    if (value.kind == IS_CONSTANT)
        return reg != REG_ZERO && text->set->got_registers >> reg & 1 &&
               state->slot_count < MAX_SLOTS_FOR_GOT &&
               machine_code_may_be_got(text, value_as_address(text, value.number));
    if (value.kind != IS_INITIAL &&
        (value.kind != IS_STACK || value.base != BASE_ENTRY || value.number < 0))
        return false;
    for (unsigned i = 0; i < state->slot_count; i++)
        if (value_equal(state->slots[i].value, value))
            return false;
    return state->slot_count < MAX_STACK_SLOTS;
}

static void store(const struct machine_code *text, struct abstract_state *state,
                  struct abstract_value address, const struct operation *operation)
{
    if (address.kind != IS_STACK)
        return;
    int word = text->arch->word_size;
    for (unsigned i = state->slot_count; i--;)
        if (state->slots[i].base == address.base &&
            state->slots[i].offset + word > address.number &&
            state->slots[i].offset < address.number + operation->size)
            remove_slot(state, i);
    if (operation->size == word && is_worth_a_slot(text, state, operation->reg))
        state->slots[state->slot_count++] =
            (struct stack_slot){.offset = address.number,
                                .base = address.base,
                                .value = state->registers[operation->reg]};
}

/* Drops the slots that now lie below the stack pointer. With `in_red_zone`, a slot stays there if
 * its register has yet to be restored from it, as in PowerPC epilogues. */
static void release_stack(const struct machine_code *text, struct abstract_state *state,
                          bool in_red_zone)
{
    struct abstract_value sp = state_sp(text, state);
    for (unsigned i = state->slot_count; sp.kind == IS_STACK && i--;) {
        const struct stack_slot *slot = &state->slots[i];
        if (slot->base == sp.base ? slot->offset >= sp.number : slot->base == BASE_ENTRY)
            continue;
        if (!in_red_zone || slot->value.kind != IS_INITIAL || slot->value.reg == SLOT_PC ||
            value_equal(slot->value, state->registers[slot->value.reg]))
            remove_slot(state, i);
    }
}

/* An AND either bounds a switch's index, or realigns the stack pointer. Only one realignment can be
 * followed at a time, since there is one BASE_ALIGNED. */
static struct abstract_value masked(const struct machine_code *text, struct abstract_state *state,
                                    const struct operation *operation)
{
    struct abstract_value value = read_register(state, operation->a);
    if (value.kind == IS_CONSTANT)
        return number(value.number & operation->number);
    if (operation->number > 0 && operation->number < BYTE_MASK)
        state->index_bound = operation->number + 1;
    if (operation->reg != text->arch->sp_slot || value.kind != IS_STACK)
        return unknown;
    for (unsigned reg = 0; reg < REG_COUNT; reg++)
        if (state->registers[reg].kind == IS_STACK && state->registers[reg].base == BASE_ALIGNED)
            return unknown;
    return (struct abstract_value){.kind = IS_STACK, .base = BASE_ALIGNED};
}

static void set_bound(struct abstract_state *state, int64_t count)
{
    state->index_bound = count > 0 && count <= MAX_TABLE_SIZE ? count : 0;
}

static struct abstract_value evaluate(const struct machine_code *text, struct abstract_state *state,
                                      const struct operation *operation)
{
    struct abstract_value a = read_register(state, operation->a), b;
    switch (operation->kind) {
    case OP_ADD:
        return sum(text, state, operation);
    case OP_SUBTRACT:
        b = shifted(read_register(state, operation->b), operation->shift);
        return b.kind == IS_CONSTANT ? plus(text, a, -(uint64_t)b.number) : unknown;
    case OP_AND:
        return masked(text, state, operation);
    case OP_OR:
        return a.kind == IS_CONSTANT ? number(a.number | operation->number)
               : operation->number   ? unknown
                                     : a;
    case OP_EXTEND:
        return extended(text, a, operation->size);
    case OP_LOAD:
        if (text->set->has_back_chain && operation->a == text->arch->sp_slot &&
            state->has_back_chain && operation->b == REG_ZERO && !operation->number)
            return (struct abstract_value){.kind = IS_STACK, .base = BASE_ENTRY};
        return load(text, state, sum(text, state, operation), operation->size);
    case OP_COMPARE:
        /* A comparison of a constant with a register may be a switch's range check. */
        if (operation->b != REG_ZERO)
            set_bound(state, a.kind == IS_CONSTANT ? (int64_t)((uint64_t)a.number + 1) : 0);
        return unknown;
    case OP_BOUND:
    default:
        set_bound(state, operation->number);
        /* On a loop's first pass the index may be a constant, which may even fail the check. It is
         * forgotten, so that the load that follows is seen as one from a table. */
        if (operation->a != REG_ZERO && a.kind != IS_INITIAL && a.kind != IS_STACK)
            state->registers[operation->a] = unknown;
        return unknown;
    }
}

/* PowerPC's stdu and stdux move the stack pointer and store the back chain in one instruction. Any
 * other write of the stack pointer leaves no chain. */
static void note_back_chain(const struct machine_code *text, const struct instruction *instruction,
                            struct abstract_state *state)
{
    unsigned sp = text->arch->sp_slot;
    const struct operation *first = instruction->operations;
    if (instruction->count == 2 && first->kind == OP_STORE && first[1].reg == sp)
        state->has_back_chain = true;
    else if (instruction->clobbers >> sp & 1 ||
             (instruction->count && first->kind != OP_STORE && first->reg == sp))
        state->has_back_chain = false;
}

uint64_t state_run(const struct machine_code *text, const struct instruction *instruction,
                   struct abstract_state *state)
{
    struct abstract_value sp_before = state_sp(text, state);
    uint64_t saved_link = 0;
    for (unsigned i = 0; i < instruction->count; i++) {
        const struct operation *operation = &instruction->operations[i];
        if (operation->kind == OP_STORE) {
            struct abstract_value stored = read_register(state, operation->reg);
            saved_link = stored.kind == IS_LINK ? (uint64_t)stored.number : saved_link;
            store(text, state, sum(text, state, operation), operation);
            continue;
        }
        struct abstract_value result = evaluate(text, state, operation);
        if (operation->reg != REG_ZERO)
            state->registers[operation->reg] = result;
    }
    for (uint64_t left = instruction->clobbers; left; left &= left - 1)
        state->registers[__builtin_ctzll(left)] = unknown;
    state->after_system_call |= instruction->is_system_call;
    struct abstract_value sp = state_sp(text, state);
    if (text->set->has_back_chain)
        note_back_chain(text, instruction, state);
    if (sp.number > sp_before.number || sp.base != sp_before.base || sp.kind != sp_before.kind)
        release_stack(text, state, text->arch->red_zone);
    return saved_link;
}

void state_call(const struct machine_code *text, uint64_t return_address,
                struct abstract_state *state)
{
    const struct arch *arch = text->arch;
    for (unsigned reg = 0; reg < REG_COUNT; reg++)
        if (!(arch->callee_saved >> reg & 1))
            state->registers[reg] = unknown;
    if (arch->link_slot != NO_SLOT)
        state->registers[arch->link_slot] =
            (struct abstract_value){.kind = IS_LINK, .number = return_address};
    state->index_bound = 0;
    release_stack(text, state, false);
}

static bool has_slot(const struct abstract_state *state, const struct stack_slot *wanted)
{
    for (const struct stack_slot *slot = state->slots; slot < state->slots + state->slot_count;
         slot++)
        if (slot->offset == wanted->offset && slot->base == wanted->base)
            return value_equal(slot->value, wanted->value);
    return false;
}

bool state_meet(struct abstract_state *state, const struct abstract_state *other)
{
    bool changed = false;
    for (unsigned reg = 0; reg < REG_COUNT; reg++)
        if (state->registers[reg].kind &&
            !value_equal(state->registers[reg], other->registers[reg])) {
            state->registers[reg] = unknown;
            changed = true;
        }
    for (unsigned i = state->slot_count; i--;)
        if (!has_slot(other, &state->slots[i])) {
            remove_slot(state, i);
            changed = true;
        }
    changed |= (state->index_bound && state->index_bound != other->index_bound) ||
               (state->after_system_call && !other->after_system_call) ||
               (state->has_back_chain && !other->has_back_chain);
    state->has_back_chain &= other->has_back_chain;
    state->index_bound = state->index_bound == other->index_bound ? state->index_bound : 0;
    state->after_system_call &= other->after_system_call;
    return changed;
}
