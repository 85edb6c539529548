/* What a profile's frames say about its quality. Nothing is guessed here: each bracketed frame
 * carries the cause that the unwinder or the file search gave it. */
#pragma once

#include "base/profile.h"
#include "base/text.h"

enum {
    /* With fewer, a share of a tenth is known to no better than a third of itself. */
    ENOUGH_SAMPLES = 100
};

struct health {
    uint64_t samples;
    uint64_t complete, stitched, completed_by_stitching;
    uint64_t affected; /* Samples that any cause applies to. */
    bool is_too_few;
    uint64_t named;                   /* Samples with a name for every frame that is there. */
    uint64_t named_leaves;            /* Samples with a name for the innermost frame. */
    uint64_t frames, named_frames;    /* Over all samples, without gaps. */
    uint64_t by_method[METHOD_COUNT]; /* Samples with a frame that was found so. */
    uint64_t by_cause[CAUSE_COUNT];   /* Samples with a bracketed frame, or from such an input. */
};

struct health health_of(const struct profile *profile);
/* Faster, but the figures on names and methods stay 0. */
struct health health_of_stacks(const struct profile *profile);
/* The same for the causes that need no look at the stacks, which is quick. */
struct health health_of_inputs(const struct profile *profile);

/* Whether each object that has the cause gets a finding of its own. */
bool cause_is_about_an_object(enum cause cause);

bool sample_lacks_call_graph(const struct profile *profile, const struct profile_entry *entry);

/* A percentage that is neither 0.00% nor 100.00% unless it is exactly that. */
struct number_text format_share(uint64_t part, uint64_t whole);
