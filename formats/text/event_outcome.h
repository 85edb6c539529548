/* What a reader says about --event once it has seen all that an input holds. */
#pragma once

#include "base/error.h"
#include "formats/text/options.h"

struct event_outcome {
    const char *input;
    const char *chosen; /* What was read for lack of --event. */
    bool is_found;
    const struct string_pool *others; /* The names that were passed over. */
};

/* Notes the names that the default passed over. It is an error if the one asked for never came. */
MUST_USE struct error *report_event_choice(const struct event_outcome *outcome,
                                           const struct text_options *options);
