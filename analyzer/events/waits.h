/* Time off the CPU: a sample taken as its thread stops weighs the time until that thread runs
 * again. Set the collector and zero the rest. */
#pragma once

#include "analyzer/collector.h"
#include "base/reporter.h"
#include "formats/perf/header.h"

struct waits {
    struct collector *collector;
    struct map by_tid; /* An index into `threads`, plus one. */
    VECTOR(struct wait) threads;
    uint64_t latest;
    uint64_t unsampled; /* Nanoseconds in stops that no sample shows. */
};

/* Takes every sample and switch, in order, and passes the samples on to the collector. */
void waits_add(struct waits *waits, const struct sample_facts *facts,
               const struct trace_view *trace);
/* Ends, at the last time seen, the waits of threads that never ran again. */
void waits_end(struct waits *waits);
/* Warns if more than a hundredth of the time is in stops that have no sample. */
void waits_warn(const struct waits *waits, const struct perf_header *header,
                const struct reporter *reporter, const char *input_name);
void waits_free(struct waits *waits);
