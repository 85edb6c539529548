/* Reads an unwind rule, and other facts about a function's frame, off an abstract state. */
#pragma once

#include "analyzer/code/state.h"

/* The CFA comes from a register that holds a known stack address. The return address and each
 * callee-saved register come from the stack slot or register that holds its initial value. Fails if
 * the CFA or the return address cannot be found. */
bool frame_rule(const struct machine_code *text, const struct abstract_state *state,
                struct unwind_rule *rule);

/* Whether frame_rule() would succeed. */
bool frame_is_known(const struct machine_code *text, const struct abstract_state *state);

/* Whether the stack pointer and the return address are where they were at the entry, as they are
 * before a prologue and at a tail call. */
bool frame_is_empty(const struct machine_code *text, const struct abstract_state *state);

/* Whether the callee-saved registers have their initial values. */
bool frame_is_restored(const struct machine_code *text, const struct abstract_state *state);

/* Whether a prologue has saved a callee-saved register or the link register on the stack. */
bool frame_has_saves(const struct machine_code *text, const struct abstract_state *state);

/* Whether two paths may join: the meet of their states still gives a rule, or one of them gave none
 * to begin with. Compilers never join paths with different frames, so a disagreement shows that one
 * of the paths is not real. */
bool frames_agree(const struct machine_code *text, const struct abstract_state *a,
                  const struct abstract_state *b);

/* Whether a return leaves the stack pointer as the caller had it. */
enum balance {
    BALANCE_UNKNOWN,
    BALANCED, /* It does, and it goes to the function's return address. */
    UNBALANCED
};

/* `target` is where the return goes, and `after` the state once it has run. */
enum balance frame_balance(const struct machine_code *text, struct abstract_value target,
                           const struct abstract_state *after);

/* The bytes that a return instruction pops: the return address, where calls push it. */
static inline int64_t popped_by_return(const struct machine_code *text)
{
    return text->arch->link_slot == NO_SLOT ? text->arch->word_size : 0;
}
