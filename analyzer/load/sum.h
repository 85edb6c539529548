/* Several inputs in one profile: their weights must be of one scale, and of one event. */
#pragma once

#include "base/error.h"
#include "base/profile.h"

/* Set the first two members, and zero the rest. */
struct sum {
    struct profile *profile;
    /* Refuses inputs whose events differ by more than modifiers, as `cycles:u` and `cycles` do not.
     * An input that names no event goes with any. */
    bool needs_one_event;

    /* What the profile held before the input that is being added. */
    size_t entries, samples;
    unsigned decimals;
    uint64_t total;

    bool has_named, has_unnamed; /* Events. */
    struct profile_entry first_named;
};

/* Between these two calls a reader adds one input. It finds weight_decimals 0, and sets it for its
 * own weights alone. */
void sum_begin_input(struct sum *sum);
MUST_USE struct error *sum_end_input(struct sum *sum);

/* Makes all events one, so that there is one total. */
void sum_merge_events(struct profile *profile);
