/* Two profiles as one, to show what changed between them. */
#pragma once

#include "render/view.h"

/* A change counts if chance gives one as large less than once in a hundred times. */
#define NOISE_DEVIATIONS 2.58

struct change {
    struct cost before, after;
};

struct comparison {
    struct profile profile; /* Of both: the inputs of "before" come first. */
    struct view view;       /* Of that profile. */
    uint32_t before_inputs;
    bool normalized;
    struct change whole;
    double scale; /* What a weight from before is multiplied by. */
    /* How many samples each side's weights come from, or 0 if that is not known. */
    uint64_t samples_before, samples_after;
    struct profile_event event_before, event_after;
    char *kept[2]; /* What the filters keep of before and of after, in words; NULL for all. */
};

/* Normalizing scales "before" to the total of "after". The views are copied. The comparison must
 * stay where it is, and be freed even after a failure. */
MUST_USE struct error *comparison_init(struct comparison *comparison, const struct view *before,
                                       const struct view *after, bool normalize);
void comparison_free(struct comparison *comparison);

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
