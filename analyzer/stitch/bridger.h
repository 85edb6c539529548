/* Decides which frames of one process get a search for a bridge, and keeps the results. The
 * searches read code, which is far slower than looking at other samples, so they have a budget. It
 * is counted in steps and not by the clock, so that the output is the same on every run. */
#pragma once

#include "analyzer/stitch/bridge.h"

struct bridger {
    struct cache demands;
    uint64_t samples; /* The owner counts them. */
    uint64_t cut_samples, now, work;
    unsigned spare_searches;
};

/* What was asked of bridgers while several threads read them. Zeroed is empty. */
struct bridger_log {
    VECTOR(struct bridge_request) requests;
    bool needs_search; /* An answer was not known, so the sample must ask again without a log. */
};

void bridger_init(struct bridger *bridger);
void bridger_free(struct bridger *bridger);

/* Counts a sample whose dump ends in this frame, before it is continued. */
void bridger_expect(struct bridger *bridger, const struct known_frame *frame);

/* `is_large` says that the frame fills half the dump or more. */
struct bridge bridger_find(struct bridger *bridger, struct bridge_query *query, bool is_large);

/* Makes the requests from `first` up to before `end` again. */
void bridger_log_repeat(struct bridger_log *log, size_t first, size_t end);

/* Counts so many of a log's requests, which one sample made. If one of them would now get another
 * answer, it counts none and returns false. */
bool bridger_confirm(struct bridger *bridger, const struct bridger_log *log, size_t first,
                     size_t count);

/* Whether several samples need this frame's caller. */
bool bridger_is_common(const struct bridger *bridger, const struct known_frame *frame);

/* Whether the code shows another function that fits in the caller's place, or the budget does not
 * allow asking. With a log, it is also true if a search is needed, which the log then says. */
bool bridger_doubts(struct bridger *bridger, struct bridge_query *query,
                    const struct known_frame *caller);
