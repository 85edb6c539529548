/* --hide-runtime: stacks as the author of a script thinks of them.
 *
 * Going from the root to the leaf, by each frame's role (roles.h):
 *
 *     plumbing     is left out
 *     script       replaces the runtime frames just before it, and loses its tier
 *     interpreter  does the same under the name [interpreted], once for a run of them
 *     evaluator    is left out right after a script frame, and is an interpreter otherwise
 *
 * So a function's caller is the script function that led to it, and the runtime's work stays
 * wherever it does not call back into a script. */
#pragma once

#include "base/profile.h"

#define NAME_INTERPRETED "[interpreted]"

/* Renumbers the stacks and entries. No sample is dropped. */
void hide_runtime(struct profile *profile);
