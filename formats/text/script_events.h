/* Which samples of `perf script` text are read, and what they weigh. */
#pragma once

#include "base/error.h"
#include "formats/text/options.h"
#include "formats/text/script_heading.h"

struct script_events {
    struct profile *profile;
    const struct text_options *options;
    struct string_pool names;
    VECTOR(struct script_event {
        bool is_chosen;
        uint32_t ids[2]; /* In the profile, plus one: counted in samples, and by period. */
    })
    seen;            /* By name id. */
    string_id first; /* The first name, if `seen` has any. */
    bool any_chosen;
};

void script_events_free(struct script_events *events);

/* Sets the entry's event, weight and samples. False if the sample's event is not chosen. */
bool script_events_weigh(struct script_events *events, const struct script_heading *heading,
                         struct profile_entry *entry);

/* Notes the events that were passed over. It is an error if the chosen one never came. */
MUST_USE struct error *script_events_finish(const struct script_events *events, const char *input);
