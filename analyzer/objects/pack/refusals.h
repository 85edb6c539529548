/* The binaries that were there but were refused when an archive was made. The archive keeps a note
 * of each, so that it gives the same warnings and causes as its recording did. */
#pragma once

#include "analyzer/objects/search/search.h"

/* The note for a step of a search, to be freed. NULL if the step is no such refusal. */
char *packed_refusal_text(const struct logged_step *entry);
/* Adds the refusals that the target's archive notes to the search. */
void packed_refusals_replay(struct search *search);
