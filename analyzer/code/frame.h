/* What a state says about its function's frame. */
#pragma once

#include "analyzer/code/state.h"

/* Fails if the way to the caller's stack pointer or to the return address is lost. */
bool frame_rule(const struct machine_code *text, const struct state *state,
                struct unwind_rule *rule);

/* Whether frame_rule() would succeed. */
bool frame_is_known(const struct machine_code *text, const struct state *state);

/* Whether the stack pointer and the return address are where they were at the entry. */
bool frame_is_empty(const struct machine_code *text, const struct state *state);

/* Whether the registers that a function must keep have their initial values. */
bool frame_is_restored(const struct machine_code *text, const struct state *state);

/* Whether anything has been saved on the stack for the caller. */
bool frame_has_saves(const struct machine_code *text, const struct state *state);

/* Whether two paths can meet: what they agree on still gives the frame, unless one of them had lost
 * it already. */
bool frames_agree(const struct machine_code *text, const struct state *a, const struct state *b);
