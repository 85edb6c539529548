/* "Did you mean": the candidate nearest to a mistyped word. */
#pragma once

#include "base/common.h"

/* Set `typed`, offer every candidate, then read `best`: NULL if none was near. */
struct suggestion {
    const char *typed;
    const char *best;
    size_t distance;
};

/* What to do instead of typing this command or option of a related tool, or NULL. */
const char *suggest_for_habit(const char *typed);

/* Of equally near candidates the first wins. */
void suggestion_offer(struct suggestion *suggestion, const char *candidate);
