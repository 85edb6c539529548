#include "analyzer/code/state.h"

enum {
    MAX_FRAME_SIZE = 1 << 30,
    MAX_TABLE_SIZE = 1 << 14,
};

static const struct value unknown = {0};

static struct value number(int64_t number)
{
    return (struct value){.is = IS_NUMBER, .number = number};
}

static struct value initial(unsigned reg)
{
    return (struct value){.is = IS_INITIAL, .base = reg};
}

void state_at_entry(const struct machine_code *text, uint64_t address, struct state *state)
{
    const struct arch *arch = text->arch;
    memset(state, 0, offsetof(struct state, slots));
    for (uint64_t left = arch->callee_saved; left; left &= left - 1)
        state->registers[__builtin_ctzll(left)] = initial(__builtin_ctzll(left));
    state->registers[arch->sp_slot] = (struct value){.is = IS_STACK, .base = BASE_ENTRY};
    if (arch->link_slot == NO_SLOT)
        state->slots[state->slot_count++] = (struct stack_slot){0, BASE_ENTRY, initial(SLOT_PC)};
    else
        state->registers[arch->link_slot] = initial(arch->link_slot);
    if (text->set->entry_register != NO_SLOT)
        state->registers[text->set->entry_register] = number(address);
}

bool state_enter_binder(const struct machine_code *text, struct state *state)
{
    const struct arch *arch = text->arch;
    struct lazy_resolver_entry binder = text->set->lazy_resolver;
    if (binder.pushed) {
        state->registers[arch->sp_slot].number = -binder.pushed;
        state->slots[state->slot_count++] =
            (struct stack_slot){-arch->word_size, BASE_ENTRY, initial(arch->link_slot)};
    } else if (binder.link_copy) {
        state->registers[binder.link_copy] = initial(arch->link_slot);
    } else {
        return false;
    }
    state->registers[arch->link_slot] = unknown;
    return true;
}

static struct value read_register(const struct state *state, unsigned reg)
{
    return reg == REG_ZERO ? number(0) : state->registers[reg];
}

static struct value plus(const struct machine_code *text, struct value value, uint64_t addend)
{
    if (!addend)
        return value;
    if (value.is == IS_UNKNOWN || value.is == IS_INITIAL || value.is == IS_LINK)
        return unknown;
    value.number = sign_extend(value.number + addend, text->arch->word_size * 8);
    if (value.is == IS_STACK && (value.number < -MAX_FRAME_SIZE || value.number > MAX_FRAME_SIZE))
        return unknown;
    return value;
}

static struct value shifted(struct value value, unsigned shift)
{
    if (!shift)
        return value;
    if (value.is == IS_NUMBER)
        return number((uint64_t)value.number << shift);
    if (value.is != IS_ENTRY || value.number || value.shift + shift > 3)
        return unknown;
    value.shift += shift;
    return value;
}

static struct value sum(const struct machine_code *text, const struct state *state,
                        const struct operation *operation)
{
    struct value a = read_register(state, operation->a);
    if (operation->b == REG_ZERO)
        return plus(text, a, operation->number);
    struct value b = shifted(state->registers[operation->b], operation->shift);
    if (a.is != IS_NUMBER && b.is != IS_NUMBER)
        return unknown;
    uint64_t constant = (uint64_t)(a.is == IS_NUMBER ? a : b).number + operation->number;
    struct value other = a.is == IS_NUMBER ? b : a;
    if (constant && (other.is == IS_UNKNOWN || other.is == IS_INITIAL))
        other = (struct value){.is = IS_INDEXED};
    return plus(text, other, constant);
}

static struct value extended(const struct machine_code *text, struct value value, int size)
{
    unsigned bytes = size < 0 ? -size : size;
    if (bytes >= text->arch->word_size)
        return value;
    if (value.is == IS_NUMBER)
        return number(size < 0 ? sign_extend(value.number, bytes * 8)
                               : value.number & ((1LL << bytes * 8) - 1));
    if (value.is != IS_ENTRY || value.number || value.shift)
        return unknown;
    if (value.entry_size == -size)
        value.entry_size = size;
    return value;
}

static struct value load(const struct machine_code *text, struct state *state, struct value address,
                         int size)
{
    int64_t found;
    uint64_t place = value_as_address(text, address.number);
    switch (address.is) {
    case IS_STACK:
        if (size != text->arch->word_size && -size != text->arch->word_size)
            return unknown;
        for (unsigned i = 0; i < state->slot_count; i++)
            if (state->slots[i].offset == address.number && state->slots[i].base == address.base)
                return state->slots[i].value;
        return unknown;
    case IS_NUMBER:
        return machine_code_constant(text, place, size, &found) ? plus(text, number(0), found)
                                                                : unknown;
    case IS_ENTRY: /* The range check was for the table that gave this index. */
        state->bound = 0;
        /* fall through */
    case IS_INDEXED:
        return (struct value){.is = IS_ENTRY, .table = place, .entry_size = size};
    default:
        return unknown;
    }
}

static void remove_slot(struct state *state, unsigned index)
{
    memmove(&state->slots[index], &state->slots[index + 1],
            (--state->slot_count - index) * sizeof *state->slots);
}

/* Variables change through pointers, so only what is saved once and read back is remembered. */
static bool is_worth_a_slot(const struct machine_code *text, const struct state *state,
                            unsigned reg)
{
    struct value value = read_register(state, reg);
    if (value.is == IS_NUMBER)
        return reg != REG_ZERO && text->set->got_registers >> reg & 1 &&
               state->slot_count < MAX_STACK_SLOTS / 2 &&
               machine_code_may_be_got(text, value_as_address(text, value.number));
    if (value.is != IS_INITIAL &&
        (value.is != IS_STACK || value.base != BASE_ENTRY || value.number < 0))
        return false;
    for (unsigned i = 0; i < state->slot_count; i++)
        if (value_equal(state->slots[i].value, value))
            return false;
    return state->slot_count < MAX_STACK_SLOTS;
}

static void store(const struct machine_code *text, struct state *state, struct value address,
                  const struct operation *operation)
{
    if (address.is != IS_STACK)
        return;
    int word = text->arch->word_size;
    for (unsigned i = state->slot_count; i--;)
        if (state->slots[i].base == address.base &&
            state->slots[i].offset + word > address.number &&
            state->slots[i].offset < address.number + operation->size)
            remove_slot(state, i);
    if (operation->size == word && is_worth_a_slot(text, state, operation->reg))
        state->slots[state->slot_count++] =
            (struct stack_slot){address.number, address.base, state->registers[operation->reg]};
}

/* Drops the slots that the stack pointer has passed. With `in_red_zone`, those stay whose
 * registers are still to be restored. */
static void release_stack(const struct machine_code *text, struct state *state, bool in_red_zone)
{
    struct value sp = state_sp(text, state);
    for (unsigned i = state->slot_count; sp.is == IS_STACK && i--;) {
        const struct stack_slot *slot = &state->slots[i];
        if (slot->base == sp.base ? slot->offset >= sp.number : slot->base == BASE_ENTRY)
            continue;
        if (!in_red_zone || slot->value.is != IS_INITIAL || slot->value.base == SLOT_PC ||
            value_equal(slot->value, state->registers[slot->value.base]))
            remove_slot(state, i);
    }
}

static struct value masked(const struct machine_code *text, struct state *state,
                           const struct operation *operation)
{
    struct value value = read_register(state, operation->a);
    if (value.is == IS_NUMBER)
        return number(value.number & operation->number);
    if (operation->number > 0 && operation->number < 0xff)
        state->bound = operation->number + 1;
    if (operation->reg != text->arch->sp_slot || value.is != IS_STACK)
        return unknown;
    for (unsigned reg = 0; reg < REG_COUNT; reg++)
        if (state->registers[reg].is == IS_STACK && state->registers[reg].base == BASE_ALIGNED)
            return unknown;
    return (struct value){.is = IS_STACK, .base = BASE_ALIGNED};
}

static void set_bound(struct state *state, int64_t count)
{
    state->bound = count > 0 && count <= MAX_TABLE_SIZE ? count : 0;
}

static struct value evaluate(const struct machine_code *text, struct state *state,
                             const struct operation *operation)
{
    struct value a = read_register(state, operation->a), b;
    switch (operation->kind) {
    case OP_ADD:
        return sum(text, state, operation);
    case OP_SUBTRACT:
        b = shifted(read_register(state, operation->b), operation->shift);
        return b.is == IS_NUMBER ? plus(text, a, -(uint64_t)b.number) : unknown;
    case OP_AND:
        return masked(text, state, operation);
    case OP_OR:
        return a.is == IS_NUMBER   ? number(a.number | operation->number)
               : operation->number ? unknown
                                   : a;
    case OP_EXTEND:
        return extended(text, a, operation->size);
    case OP_LOAD:
        if (text->set->has_back_chain && operation->a == text->arch->sp_slot && state->is_chained &&
            operation->b == REG_ZERO && !operation->number)
            return (struct value){.is = IS_STACK, .base = BASE_ENTRY};
        return load(text, state, sum(text, state, operation), operation->size);
    case OP_COMPARE:
        if (operation->b != REG_ZERO)
            set_bound(state, a.is == IS_NUMBER ? (int64_t)((uint64_t)a.number + 1) : 0);
        return unknown;
    default:
        set_bound(state, operation->number);
        /* A loop's first value may fail the check, and must not be used as an index. */
        if (operation->a != REG_ZERO && a.is != IS_INITIAL && a.is != IS_STACK)
            state->registers[operation->a] = unknown;
        return unknown;
    }
}

static void note_back_chain(const struct machine_code *text, const struct instruction *instruction,
                            struct state *state)
{
    unsigned sp = text->arch->sp_slot;
    const struct operation *first = instruction->operations;
    if (instruction->count == 2 && first->kind == OP_STORE && first[1].reg == sp)
        state->is_chained = true;
    else if (instruction->clobbers >> sp & 1 ||
             (instruction->count && first->kind != OP_STORE && first->reg == sp))
        state->is_chained = false;
}

uint64_t state_run(const struct machine_code *text, const struct instruction *instruction,
                   struct state *state)
{
    struct value sp_before = state_sp(text, state);
    uint64_t saved_link = 0;
    for (unsigned i = 0; i < instruction->count; i++) {
        const struct operation *operation = &instruction->operations[i];
        if (operation->kind == OP_STORE) {
            struct value stored = read_register(state, operation->reg);
            saved_link = stored.is == IS_LINK ? (uint64_t)stored.number : saved_link;
            store(text, state, sum(text, state, operation), operation);
            continue;
        }
        struct value result = evaluate(text, state, operation);
        if (operation->reg != REG_ZERO)
            state->registers[operation->reg] = result;
    }
    for (uint64_t left = instruction->clobbers; left; left &= left - 1)
        state->registers[__builtin_ctzll(left)] = unknown;
    state->after_system_call |= instruction->is_system_call;
    struct value sp = state_sp(text, state);
    if (text->set->has_back_chain)
        note_back_chain(text, instruction, state);
    if (sp.number > sp_before.number || sp.base != sp_before.base || sp.is != sp_before.is)
        release_stack(text, state, text->arch->red_zone);
    return saved_link;
}

void state_call(const struct machine_code *text, uint64_t return_address, struct state *state)
{
    const struct arch *arch = text->arch;
    for (unsigned reg = 0; reg < REG_COUNT; reg++)
        if (!(arch->callee_saved >> reg & 1))
            state->registers[reg] = unknown;
    if (arch->link_slot != NO_SLOT)
        state->registers[arch->link_slot] = (struct value){return_address, .is = IS_LINK};
    state->bound = 0;
    release_stack(text, state, false);
}

static bool has_slot(const struct state *state, const struct stack_slot *wanted)
{
    for (const struct stack_slot *slot = state->slots; slot < state->slots + state->slot_count;
         slot++)
        if (slot->offset == wanted->offset && slot->base == wanted->base)
            return value_equal(slot->value, wanted->value);
    return false;
}

bool state_merge(struct state *state, const struct state *other)
{
    bool changed = false;
    for (unsigned reg = 0; reg < REG_COUNT; reg++)
        if (state->registers[reg].is &&
            !value_equal(state->registers[reg], other->registers[reg])) {
            state->registers[reg] = unknown;
            changed = true;
        }
    for (unsigned i = state->slot_count; i--;)
        if (!has_slot(other, &state->slots[i])) {
            remove_slot(state, i);
            changed = true;
        }
    changed |= (state->bound && state->bound != other->bound) ||
               (state->after_system_call && !other->after_system_call) ||
               (state->is_chained && !other->is_chained);
    state->is_chained &= other->is_chained;
    state->bound = state->bound == other->bound ? state->bound : 0;
    state->after_system_call &= other->after_system_call;
    return changed;
}
