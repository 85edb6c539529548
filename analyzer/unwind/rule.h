/* An unwind rule: how to get from a frame's registers to its caller's, at one address.
 *
 * Every source of unwind knowledge yields this same structure. Finding a rule is slow and happens
 * once per address; running it (dump/step.h) is a few loads.
 *
 * Registers are numbered by slot: the DWARF number for 0 to 31, and SLOT_EXTRA for the one
 * register beyond those that an architecture may need (see struct arch). */
#pragma once

#include "base/common.h"
#include "base/frame.h"

enum {
    SLOT_EXTRA = 32,
    SLOT_PC = 33, /* Only as the return_slot of a rule that restores the program counter itself. */
    SLOT_COUNT = 34,
    NO_SLOT = 0xff,
};

/* How one value is computed. "CFA" is the canonical frame address. */
enum value_kind {
    VALUE_UNDEFINED,     /* It is lost. For the return address: this is the outermost frame. */
    VALUE_AT_CFA,        /* memory[CFA + offset] */
    VALUE_CFA,           /* CFA + offset */
    VALUE_AT_REGISTER,   /* memory[register[base] + offset] */
    VALUE_REGISTER,      /* register[base] + offset */
    VALUE_AT_EXPRESSION, /* memory[the DWARF expression at `offset` in the rule's expressions] */
    VALUE_EXPRESSION,    /* The result of that expression. */
};

struct value_rule {
    uint8_t slot; /* The caller's register that this gives. Unused for the CFA. */
    uint8_t kind; /* enum value_kind */
    uint8_t base;
    uint8_t size; /* Of the load in bytes, or 0 for the architecture's word. */
    int32_t offset;
};

enum rule_flag {
    /* A signal frame: the caller was interrupted, so its address is exact and follows no call. */
    RULE_SIGNAL = 1 << 0,
    /* There is no caller: a program's entry point or a thread's start. */
    RULE_OUTERMOST = 1 << 1,
    /* The rule holds in the function's body, but perhaps not in its prologue or epilogues. */
    RULE_BODY_ONLY = 1 << 2,
    /* The function has a frame record, though the rule does not restore the frame pointer. */
    RULE_UNTOLD_RECORD = 1 << 3,
    /* See dump/plain.h. The return address is the first entry, the others' `base` is their shift
     * in a frame's contents, and the two offsets bound them all. */
    RULE_PLAIN = 1 << 7,
};

/* A register with no entry in `saved` keeps its value, but for the stack pointer, which becomes
 * the CFA less the architecture's cfa_above_sp. All entries read the frame's own registers, not
 * each other's results. The return address is then the caller's register `return_slot`. */
struct unwind_rule {
    struct bytes expressions; /* Each is a ULEB128 length, then its operations. */
    struct value_rule cfa;    /* Not in terms of the CFA. */
    int32_t cfa_addend;       /* Added to that, for a CFA of the form memory[...] + constant. */
    int16_t lowest_offset, highest_offset;
    uint8_t method; /* enum frame_method, for the caller that this rule finds. */
    uint8_t flags;  /* enum rule_flag */
    uint8_t return_slot;
    uint8_t count;
    struct value_rule saved[SLOT_COUNT]; /* Last, since cached copies hold only `count`. */
};

/* The bytes that a cached copy holds. */
static inline size_t rule_size(const struct unwind_rule *rule)
{
    return offsetof(struct unwind_rule, saved) + rule->count * sizeof *rule->saved;
}

/* Sets the entry for value.slot, in place of any earlier one. */
static inline void rule_save(struct unwind_rule *rule, struct value_rule value)
{
    unsigned at = 0;
    while (at < rule->count && rule->saved[at].slot != value.slot)
        at++;
    rule->saved[at] = value;
    rule->count += at == rule->count;
}

/* The entry for a slot, or NULL if the register keeps its value. */
static inline const struct value_rule *rule_saved(const struct unwind_rule *rule, unsigned slot)
{
    for (unsigned at = 0; at < rule->count; at++)
        if (rule->saved[at].slot == slot)
            return &rule->saved[at];
    return NULL;
}
