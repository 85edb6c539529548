/* Rebuilds the entries of a profile after they were changed in place, as filters do. */
#pragma once

#include "base/profile.h"

/* Drops the entries that are not marked as kept, with their samples, and merges those that the
 * caller's changes have made equal. NULL keeps all. */
void rewrite_entries(struct profile *profile, const bool *kept);
