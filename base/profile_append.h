/* Adds one profile to another, as if its inputs had been read into that one. */
#pragma once

#include "base/profile.h"

/* Weights are copied as they are, and `profile` takes the part's weight_decimals: the caller brings
 * the old and the new weights to one scale. */
void profile_append(struct profile *profile, const struct profile *part);
