/* From one sample to its trace: the kernel's frames on top of the user's, which come from a stack
 * dump, a frame-pointer chain, the processor's call stack, or several of them.
 *
 * Each thread has its own unwinder. Zeroed is ready. */
#pragma once

#include "analyzer/sample.h"
#include "analyzer/unwind/evidence.h"
#include "analyzer/unwind/locator.h"
#include "analyzer/unwind/trace.h"

struct unwinder {
    struct locator user, kernel;
    struct evidence evidence;
    struct cached_caller *callers;
    struct arch
        narrowed; /* A copy of the last sample's architecture, with its process's code_mask. */
    struct trace whole;       /* The result. */
    struct trace part, spare; /* Scratch space, kept so that a sample allocates nothing. */
};

/* Also completes the sample's facts. The trace holds until the next call. */
const struct trace *unwinder_run(struct unwinder *unwinder, struct sample *sample);
/* The site of a sampled address is rarely in the processor's cache. This starts to load it, in two
 * steps, for the samples that come next. */
void unwinder_prefetch(struct unwinder *unwinder, const struct perf_record *second,
                       const struct perf_record *next);
/* Call it before the samples that were run give up their address spaces. */
void unwinder_forget_spaces(struct unwinder *unwinder);
void unwinder_free(struct unwinder *unwinder);
