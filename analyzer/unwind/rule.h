/* An unwind rule: how to get from a frame's registers to its caller's, at one address. It is a row
 * of a CFI table in compact form.
 *
 * Every source (rules/sources.c) yields this same structure. Finding a rule is slow and happens
 * once per address; running it (dump/step.h) is a few loads.
 *
 * Registers are numbered by slot: the DWARF number for 0 to 31, and SLOT_EXTRA for the one register
 * beyond those that an architecture may need (see struct arch). */
#pragma once

#include <string.h>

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
    uint8_t lane_shift; /* Only with RULE_FAST: the register's place in a frame's saved_hash. */
    int32_t offset;
};

/* How far the walk believes the caller that a rule gives. This is apart from where the rule came
 * from, which is its `method`. */
enum rule_trust {
    /* The caller counts if it follows a call instruction that can reach the frame's function. */
    TRUST_CHECKED,
    /* The compiler wrote the rule for this very address. Any executable caller counts. */
    TRUST_EXACT,
    /* Nothing shows that the rule holds here. It may lead to a caller further out, or nowhere, so
     * dump/fallback.c runs it with checks of its own. */
    TRUST_GUESS,
};

enum rule_flag {
    /* A signal frame: the caller was interrupted, so its address is exact and follows no call. */
    RULE_SIGNAL = 1 << 0,
    /* There is no caller: a program's entry point or a thread's start. */
    RULE_OUTERMOST = 1 << 1,
    /* The function has a frame record, though the rule does not restore the frame pointer. */
    RULE_IMPLICIT_RECORD = 1 << 2,
    /* dump/fast_path.c can run the rule. The return address is then the first entry of `saved`. */
    RULE_FAST = 1 << 3,
    /* The function saves the frame pointer as a record would, but does not point it there. */
    RULE_NO_RECORD = 1 << 4,
};

/* A register with no entry in `saved` keeps its value, but for the stack pointer, which becomes
 * the CFA less the architecture's cfa_above_sp. All entries read the frame's own registers, not
 * each other's results. The return address is then the caller's register `return_slot`. */
struct unwind_rule {
    struct bytes expressions; /* Each is a ULEB128 length, then its operations. */
    struct value_rule cfa;    /* Not in terms of the CFA. */
    int32_t cfa_addend;       /* Added to that, for a CFA of the form memory[...] + constant. */
    int16_t lowest_offset, highest_offset; /* Only with RULE_FAST: the bounds of `saved`. */
    uint8_t method : 6;                    /* enum frame_method: where the rule came from. */
    uint8_t trust : 2;                     /* enum rule_trust */
    uint8_t flags;                         /* enum rule_flag */
    uint8_t return_slot;
    uint8_t count;
    struct value_rule saved[SLOT_COUNT]; /* Last, since cached copies hold only `count`. */
};

/* Makes a rule that restores nothing. Only the part before `saved` is written. */
static inline void rule_init(struct unwind_rule *rule, enum frame_method method,
                             enum rule_trust trust)
{
    memset(rule, 0, offsetof(struct unwind_rule, saved));
    rule->method = method;
    rule->trust = trust;
}

/* Whether the rule describes the code at its address, as opposed to being a guess. */
static inline bool rule_is_known(const struct unwind_rule *rule)
{
    return rule->trust != TRUST_GUESS;
}

/* An address within the instruction that a frame is executing. A return address lies after its
 * call, and where the callee never returns it lies in the next function:
 *
 *     1000: call abort       the last instruction of f()
 *     1005: push %rbp        the first of g(), and the return address
 *
 * So rules, names and lines are those of the byte before. */
static inline uint64_t instruction_address(uint64_t address, bool is_return_address)
{
    return address - is_return_address;
}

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
