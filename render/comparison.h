/* Two profiles as one, to show what changed between them. */
#pragma once

#include "render/view.h"

/* A change counts if chance gives one as large less than once in a hundred times. */
#define NOISE_DEVIATIONS 2.58

/* A relative change below this is floating-point error from scaling. */
#define MIN_RELATIVE_CHANGE 1e-9

enum compared_side {
    SIDE_BEFORE,
    SIDE_AFTER,
    SIDE_COUNT
};

struct change {
    struct cost before, after;
};

/* One of the profiles that a side is the sum of. */
struct compared_run {
    enum compared_side side;
    struct cost whole;
    uint64_t samples; /* That its weights come from, or 0 if that is not known. */
};

struct comparison {
    struct profile profile; /* Of both: the inputs of "before" come first. */
    struct view view;       /* Of that profile. */
    uint32_t before_inputs;
    VECTOR(struct compared_run) runs; /* In the order of the inputs, and of the entries. */
    VECTOR(uint32_t) run_of_input;
    bool normalized;
    struct change whole;
    double scale; /* What a weight from before is multiplied by. */
    /* How many samples each side's weights come from, or 0 if that is not known. */
    uint64_t samples_before, samples_after;
    struct profile_event event_before, event_after;
    char *kept[2]; /* What the filters keep of before and of after, in words; NULL for all. */
};

struct compared_views {
    const struct view *runs;
    size_t count; /* At least 1. */
};

/* Normalizing scales "before" to the total of "after"; otherwise it is scaled to as many runs. The
 * views are copied, and names lose their clone suffixes (render/clone_suffix.h). The comparison
 * must stay where it is, and be freed even after a failure. */
MUST_USE struct error *comparison_init_runs(struct comparison *comparison,
                                            const struct compared_views sides[SIDE_COUNT],
                                            bool normalize);
/* The same for one run a side. */
MUST_USE struct error *comparison_init(struct comparison *comparison, const struct view *before,
                                       const struct view *after, bool normalize);
void comparison_free(struct comparison *comparison);

size_t comparison_runs(const struct comparison *comparison, enum compared_side side);

static inline bool comparison_knows_noise(const struct comparison *comparison)
{
    return comparison->runs.count > SIDE_COUNT ||
           (comparison->samples_before && comparison->samples_after);
}

/* A weight from before, times the scale. */
uint64_t comparison_scale_before(const struct comparison *comparison, uint64_t weight);

static inline bool comparison_is_before(const struct comparison *comparison,
                                        const struct profile_entry *entry)
{
    return comparison->profile.threads.items[entry->thread].input < comparison->before_inputs;
}

static inline void change_add(struct change *change, const struct comparison *comparison,
                              const struct profile_entry *entry)
{
    cost_add(comparison_is_before(comparison, entry) ? &change->before : &change->after, entry);
}

/* The change as a fraction of all that there was before. */
double comparison_change(const struct comparison *comparison, const struct change *change);
/* The change as a fraction of the larger of its two costs: -1 is gone, 1 is new. */
double comparison_relative_change(const struct comparison *comparison, const struct change *change);
/* Whether sampling alone could explain it. */
bool comparison_is_noise(const struct comparison *comparison, const struct change *change);
