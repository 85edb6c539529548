/* A profile as the user asked to see it: filtered, with a way of naming frames. Every output is
 * made from one. */
#pragma once

#include "render/filter/frame_filter.h"
#include "render/filter/selection.h"
#include "render/naming.h"
#include "render/roots.h"

/* Zeroed shows everything. */
struct view_options {
    struct selection selection;
    struct frame_filter filter;
    struct naming naming;
    enum root_placement roots;
    bool merge_inputs; /* For whoever loads the profile: see analyzer/load/merge.h. */
    unsigned threads;  /* For making outputs. */
    /* Shown the profile after the selection, for outputs that need what the frame filter drops. */
    struct {
        void (*observe)(void *context, const struct profile *profile);
        void *context;
    } before_frame_filter;
};

struct cost {
    uint64_t weight;
    uint64_t samples; /* 0 where the input gives weights alone. */
};

struct view_total {
    struct cost kept, unfiltered;
    bool has_entries; /* Before filtering, if only with a weight of 0. */
};

struct view {
    const struct profile *profile;
    struct selection selection; /* Its texts are those of the options. */
    struct naming naming;
    unsigned threads;
    struct view_total total;         /* Of all events. */
    struct view_total *event_totals; /* By event id. */
};

/* Finds usage errors, so that they can be reported before any input is read. */
MUST_USE struct error *view_options_check(const struct view_options *options);

/* Filters the profile in place. The profile must outlive the view, and must have kept its samples
 * if selection_needs_samples(). Free the view even after a failure. */
MUST_USE struct error *view_init(struct view *view, struct profile *profile,
                                 const struct view_options *options);
void view_free(struct view *view);

static inline void add_cost(struct cost *sum, struct cost cost)
{
    sum->weight = add_saturating(sum->weight, cost.weight);
    sum->samples = add_saturating(sum->samples, cost.samples);
}

static inline void cost_add(struct cost *cost, const struct profile_entry *entry)
{
    add_cost(cost, (struct cost){.weight = entry->weight, .samples = entry->samples});
}

/* Whether the inputs have samples of the event, which the filters may have dropped. */
static inline bool view_has_event(const struct view *view, uint32_t event)
{
    return view->event_totals[event].has_entries;
}

/* Whether the filters dropped anything. */
static inline bool view_total_is_partial(const struct view_total *total)
{
    return total->kept.weight != total->unfiltered.weight ||
           total->kept.samples != total->unfiltered.samples;
}

/* "120 of 480 samples (25.00%)", for the caller to free. It counts weight if there are no sample
 * counts. */
char *view_describe_kept(const struct view *view, const struct view_total *total);
