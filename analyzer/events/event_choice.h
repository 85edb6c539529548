/* Which of a recording's events count, and what their samples weigh.
 *
 * The default is the first event that has samples, which a stream tells only at its end. So samples
 * are taken from the best event so far, and event_choice_keeps() decides at the end. */
#pragma once

#include "analyzer/options.h"
#include "analyzer/sample.h"
#include "base/error.h"
#include "base/profile.h"
#include "formats/perf/header.h"

/* Set the first two members and zero the rest. */
struct event_choice {
    const struct analyzer_options *options;
    const struct perf_header *header;

    VECTOR(struct event_state) events;
    uint32_t best_rank;  /* Index of the default event so far, plus one; 0 before any sample. */
    bool wants_evidence; /* The caller sets it if samples are stitched. */
    bool saw_switches;   /* The caller sets it on a context-switch record. */
};

void event_choice_free(struct event_choice *choice);

/* Fails if the header already shows that the options cannot be met. */
MUST_USE struct error *event_choice_begin(struct event_choice *choice);

static inline bool event_choice_needs_switches(const struct event_choice *choice)
{
    return choice->options->weight == WEIGHT_OFF_CPU || choice->options->weight == WEIGHT_WALL;
}

/* Notes a sample, and sets facts->use, event and weight. `counted` is what the event's counter
 * gained, where the sample holds that; `follows` says that another event took the sample. */
void event_choice_weigh(struct event_choice *choice, const struct perf_event *event,
                        const uint64_t *counted, bool follows, struct sample_facts *facts);

/* After the last sample: tells the user what was left out, or fails if the weights are not
 * there. */
MUST_USE struct error *event_choice_end(struct event_choice *choice, const char *input_name);
bool event_choice_keeps(const struct event_choice *choice, uint32_t event);
/* Whether all the events that are shown were recorded as precise ones. */
bool event_choice_is_precise(const struct event_choice *choice);
/* Whether the samples are all that happened, and not a few picked by chance. */
bool event_choice_is_exhaustive(const struct event_choice *choice);
/* Adds the event to the profile as it is shown, and gives its id there. */
uint32_t event_choice_add(const struct event_choice *choice, uint32_t event,
                          struct profile *profile);
