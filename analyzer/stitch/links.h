/* What samples have shown about who called whom at which stack addresses.
 *
 * A "place" is a function with its frame at one address on one thread's stack. A "call" is a place
 * at one return address with the same register contents, so nearly always one invocation. Only
 * frames that were really unwound are learned, never stitched ones, and what has not been used for
 * longest is forgotten. A process also knows what its parent had shown before the fork. */
#pragma once

#include "analyzer/sample.h"
#include "analyzer/unwind/trace.h"

struct known_frame {
    struct site *site; /* Resolved, or NULL for an address in no mapping. */
    uint64_t cfa;      /* Its caller's stack pointer, or 0 if that is not known. */
    uint64_t contents;
    bool is_last;  /* No sample can show its caller. Then: */
    uint8_t cause; /* why it is missing; CAUSE_NONE if there is none. */
};

struct link {
    struct known_frame caller; /* As first seen. */
    uint64_t first_time, last_time;
    bool disputed;      /* Another caller was seen too. */
    bool site_varies;   /* The one caller called from several of its sites, */
    bool contents_vary; /* or with several contents. */
};

struct place {
    struct link link;
    uint64_t contents,
        varying;    /* The frame's own: as first seen, and the bits that have changed. */
    uint32_t calls; /* How many distinct ones were seen here. */
};

enum {
    LEVEL_FRAMES = 6
};

/* The functions that were seen with one stack pointer. */
struct level {
    struct known_frame frames[LEVEL_FRAMES];
    uint64_t first_times[LEVEL_FRAMES];
    unsigned count, next;
};

struct links *links_create(void);
void links_destroy(struct links *links);

void links_learn(struct links *links, const struct sample_facts *facts,
                 const struct trace_view *trace);

/* How many it has been given. */
uint64_t links_samples(const struct links *links);

static inline struct known_frame known_frame_of(const struct trace_view *trace, size_t index)
{
    const struct trace_frame *frame = &trace->frames[index];
    const struct trace_outcome *outcome = &trace->outcome;
    struct known_frame known = {frame->site, .contents = frame->saved_hash};
    if (frame->site)
        site_rule(frame->site);
    if (index + 1 < trace->count) {
        known.cfa = frame[1].sp;
    } else if (trace_ran_out(outcome)) {
        known.cfa = outcome->caller_sp;
    } else {
        known.is_last = outcome->end == END_OUTERMOST ||
                        (outcome->cause == CAUSE_NO_UNWIND_INFO && !outcome->bad_caller);
        known.cause = outcome->cause;
    }
    return known;
}

uint64_t place_key(uint32_t lineage, const struct known_frame *frame);

/* Each gives NULL if nothing is known. The result holds until more is learned. */
const struct link *links_call(struct links *links, const struct lineage *lineage,
                              const struct known_frame *frame);
const struct place *links_place(struct links *links, const struct lineage *lineage,
                                const struct known_frame *frame);

/* Copies the frames that were seen with this stack pointer, and returns how many. */
unsigned links_level(struct links *links, const struct lineage *lineage, uint64_t sp,
                     struct known_frame frames[2 * LEVEL_FRAMES]);
