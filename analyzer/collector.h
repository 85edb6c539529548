/* Sums traces into stacks of sites, which get their names only at the end. Zeroed is empty. */
#pragma once

#include "analyzer/sample.h"
#include "analyzer/unwind/trace.h"
#include "base/profile.h"

enum {
    RECENT_STACKS = 64 /* Slots, by thread id. Threads that share one only lose the shortcut. */
};

struct collector {
    /* Its stacks' frames are codes, and its events are indices in the recording's header. Its
     * threads are those of the final profile. It has no locations. */
    struct profile sums;
    VECTOR(struct site *) sites; /* Site number n is at n - 1. Number 0 is no site. */
    struct map unmapped;         /* Sites with no binary, by address. */
    struct arena arena;
    /* For some threads, the last stack from its root: most of it is also the next one's. */
    VECTOR(struct stack_step) recent[RECENT_STACKS];
};

void collector_free(struct collector *collector);

/* Gives the id of the entry in `sums`. */
uint32_t collector_add(struct collector *collector, const struct sample_facts *facts,
                       const struct trace_view *trace);

/* A frame's code is its site's number, and a tag: its method, or GAP_TAG plus a gap's cause. */
enum {
    GAP_TAG = 32,
    TAG_COUNT = 64,
};
_Static_assert((int)METHOD_COUNT <= GAP_TAG && GAP_TAG + CAUSE_COUNT <= TAG_COUNT, "tags fit");

static inline uint32_t code_site_number(uint32_t code)
{
    return code / TAG_COUNT;
}

static inline unsigned code_tag(uint32_t code)
{
    return code % TAG_COUNT;
}
