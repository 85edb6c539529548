/* What is known of the registers and the stack at one instruction, on every path that leads there.
 *
 * Values are told in terms of the function's entry. It is assumed, as compilers assume, that calls
 * keep to the convention and that no pointer is used to overwrite a saved register. */
#pragma once

#include "analyzer/code/isa/decoder.h"

enum knowledge {
    IS_UNKNOWN,
    IS_NUMBER,
    IS_INITIAL, /* What register `base` held at the entry. */
    IS_STACK,   /* The stack address `base` + number. */
    IS_LINK,    /* What the call that returns to `number` left in the link register. */
    IS_INDEXED, /* number + something unknown. */
    IS_ENTRY,   /* number + (some entry of a table << shift). */
};

enum stack_base {
    BASE_ENTRY,   /* The stack pointer at the entry. */
    BASE_ALIGNED, /* The stack pointer just after it was rounded down. */
};

/* Unused members are 0, so equal values have equal bytes. */
struct value {
    int64_t number;
    uint32_t table; /* The low half of its address. */
    uint8_t is;     /* enum knowledge */
    uint8_t base;
    int8_t entry_size;
    uint8_t shift;
};

struct stack_slot {
    int32_t offset;
    uint8_t base;
    struct value value;
};

enum {
    MAX_STACK_SLOTS = 24
};

struct state {
    struct value registers[REG_COUNT];
    uint32_t bound; /* How many values the latest range check lets through, or 0. */
    bool after_system_call;
    bool is_chained; /* The stack pointer was last set along with a back chain. */
    uint8_t slot_count;
    struct stack_slot slots[MAX_STACK_SLOTS]; /* Last, since copies hold only `slot_count`. */
};

static inline void state_copy(struct state *to, const struct state *from)
{
    memcpy(to, from, offsetof(struct state, slots) + from->slot_count * sizeof *from->slots);
}

static inline bool value_equal(struct value a, struct value b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

static inline struct value state_sp(const struct machine_code *text, const struct state *state)
{
    return state->registers[text->arch->sp_slot];
}

/* The `base` of the IS_INITIAL value that is the return address. */
static inline unsigned return_address_base(const struct machine_code *text)
{
    return text->arch->link_slot == NO_SLOT ? SLOT_PC : text->arch->link_slot;
}

static inline bool value_is_return_address(const struct machine_code *text, struct value value)
{
    return value.is == IS_INITIAL && value.base == return_address_base(text);
}

/* A number as an address of the program. */
static inline uint64_t value_as_address(const struct machine_code *text, int64_t number)
{
    return text->arch->word_size == 4 ? (uint32_t)number : (uint64_t)number;
}

void state_at_entry(const struct machine_code *text, uint64_t address, struct state *state);
/* Turns that state into the one at the start of the loader's binder. False if they do not differ.
 */
bool state_enter_binder(const struct machine_code *text, struct state *state);

/* Runs the instruction's operations and clobbers. Returns the return address of an earlier call if
 * the instruction saves what that call left in the link register, as only a prologue would; or 0.
 */
uint64_t state_run(const struct machine_code *text, const struct instruction *instruction,
                   struct state *state);
/* Forgets what a callee may change. */
void state_call(const struct machine_code *text, uint64_t return_address, struct state *state);

/* Keeps what the other state agrees with. Returns whether anything was lost. */
bool state_merge(struct state *state, const struct state *other);
