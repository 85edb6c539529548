/* Tells the user what an archive lacks, while they are still on the machine that may have it. */
#pragma once

#include "analyzer/objects/store.h"
#include "base/profile.h"

/* Reports each sampled file that was not found, with the share of the samples that it affects,
 * largest first. The profile was read from this store. Returns whether anything is missing. */
bool pack_report_missing(struct object_store *store, const struct profile *profile,
                         const struct reporter *reporter);
