/* Time off the CPU: a sample taken as its thread stops weighs the time until that thread runs
 * again. Set `sums` and zero the rest. */
#pragma once

#include "analyzer/sample.h"
#include "base/profile.h"
#include "base/reporter.h"
#include "formats/perf/header.h"

struct waits {
    struct profile *sums;
    struct map by_tid; /* An index into `threads`, plus one. */
    VECTOR(struct wait) threads;
    uint64_t latest;
    uint64_t unsampled; /* Nanoseconds in stops that no sample shows. */
};

/* Takes every sample and switch, in order, and adds the entries of the samples to the sums. */
void waits_add(struct waits *waits, const struct sample_facts *facts,
               const struct profile_entry *entry);
/* Ends, at the last time seen, the waits of threads that never ran again. */
void waits_end(struct waits *waits);
/* Warns if more than a hundredth of the time is in stops that have no sample. */
void waits_warn(const struct waits *waits, const struct perf_header *header,
                const struct reporter *reporter, const char *input_name);
void waits_free(struct waits *waits);
