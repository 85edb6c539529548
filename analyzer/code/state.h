/* The abstract state of the dataflow analysis: what is known of the registers and the stack before
 * one instruction, on every path that leads there. This module holds the transfer function
 * (state_run, state_call) and the meet (state_meet).
 *
 * Values are expressed in terms of the function's entry. It is assumed, as compilers assume, that
 * callees keep to the calling convention and that no pointer overwrites a saved register. */
#pragma once

#include "analyzer/code/isa/decoder.h"

enum abstract_kind {
    IS_UNKNOWN,
    IS_CONSTANT, /* number */
    IS_INITIAL,  /* What the register `reg` held at the function's entry. */
    IS_STACK,    /* The stack address `base` + number. */
    IS_LINK,     /* What the call that returns to `number` left in the link register. */
    /* The two steps by which a switch statement computes its target. */
    IS_INDEXED,     /* number + something unknown: the address of some entry of a table. */
    IS_TABLE_ENTRY, /* number + (some entry of `table` << shift) */
};

enum stack_base {
    BASE_ENTRY,   /* The stack pointer at the function's entry. */
    BASE_ALIGNED, /* The stack pointer just after the function rounded it down. */
};

/* Members that a kind does not use are 0, so equal values have equal bytes. */
struct abstract_value {
    int64_t number;
    uint32_t table; /* The low half of its address. The high half is that of the code. */
    uint8_t kind;   /* enum abstract_kind */
    union {
        uint8_t reg;  /* For IS_INITIAL. */
        uint8_t base; /* For IS_STACK: enum stack_base. */
    };
    int8_t entry_size; /* Of the table's entries in bytes; negative if they are signed. */
    uint8_t shift;
};

/* The word at the stack address `base` + offset holds `value`. */
struct stack_slot {
    int32_t offset;
    uint8_t base; /* enum stack_base */
    struct abstract_value value;
};

enum {
    /* PowerPC has the most callee-saved registers, 20. The rest is room for the return address,
     * the old stack pointer and a GOT pointer. */
    MAX_STACK_SLOTS = 24
};

struct abstract_state {
    struct abstract_value registers[REG_COUNT];
    /* How many values the latest range check lets through, or 0. It is a jump table's length. */
    uint32_t index_bound;
    bool after_system_call; /* Every path has made one, as on the way to clone()'s new thread. */
    bool has_back_chain;    /* The word at the stack pointer holds the entry's stack pointer. */
    uint8_t slot_count;
    struct stack_slot slots[MAX_STACK_SLOTS]; /* Last, since copies hold only `slot_count`. */
};

static inline void state_copy(struct abstract_state *to, const struct abstract_state *from)
{
    memcpy(to, from,
           offsetof(struct abstract_state, slots) + from->slot_count * sizeof *from->slots);
}

static inline bool value_equal(struct abstract_value a, struct abstract_value b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

static inline struct abstract_value state_sp(const struct machine_code *text,
                                             const struct abstract_state *state)
{
    return state->registers[text->arch->sp_slot];
}

/* The register whose initial value is the return address. Where a call pushes that address, it is
 * treated as the program counter, saved on the stack before the entry. */
static inline unsigned return_address_register(const struct machine_code *text)
{
    return text->arch->link_slot == NO_SLOT ? SLOT_PC : text->arch->link_slot;
}

static inline bool value_is_return_address(const struct machine_code *text,
                                           struct abstract_value value)
{
    return value.kind == IS_INITIAL && value.reg == return_address_register(text);
}

/* Numbers are kept sign-extended, but addresses of a 32-bit machine are not. */
static inline uint64_t value_as_address(const struct machine_code *text, int64_t number)
{
    return text->arch->word_size == 4 ? (uint32_t)number : (uint64_t)number;
}

/* The state at the entry of a function: the callee-saved registers and the return address have
 * their initial values, the stack pointer is BASE_ENTRY + 0, and all else is unknown. */
void state_at_entry(const struct machine_code *text, uint64_t address,
                    struct abstract_state *state);
/* Turns that state into the one at the entry of the dynamic loader's lazy resolver. Returns false
 * on machines where the two are the same. */
bool state_enter_lazy_resolver(const struct machine_code *text, struct abstract_state *state);

/* Applies the instruction's operations and clobbers to the state.
 *
 * Returns 0, unless the instruction stores what an earlier call left in the link register. Only a
 * prologue would do that, so that call does not return and the next function has begun. The result
 * is then that call's return address. */
uint64_t state_run(const struct machine_code *text, const struct instruction *instruction,
                   struct abstract_state *state);
/* Forgets what a callee may change: the caller-saved registers and the red zone. */
void state_call(const struct machine_code *text, uint64_t return_address,
                struct abstract_state *state);

/* Keeps only what `other` agrees with, as where two paths join. Returns whether `state` changed. */
bool state_meet(struct abstract_state *state, const struct abstract_state *other);
