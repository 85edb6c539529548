/* An index of who called whom at which stack addresses, in the samples so far.
 *
 * A frame is looked up in two ways:
 *  - by its slot: the thread, the function and the CFA;
 *  - by its call: the slot, the return address and the callee-saved registers. Two frames that
 * agree in all of these are nearly always one activation of the function. Only frames that were
 * unwound from a dump are indexed, never stitched ones. The least recently used entries are
 * evicted. A process also finds what its parent had shown before the fork. */
#pragma once

#include "analyzer/sample.h"
#include "analyzer/unwind/trace.h"

struct known_frame {
    struct site *site;   /* Resolved, or NULL for an address in no mapping. */
    uint64_t cfa;        /* Its caller's stack pointer, or 0 if that is not known. */
    uint64_t saved_hash; /* The hash of those registers, as in struct trace_frame. */
    bool is_last;        /* No sample can show its caller. Then: */
    uint8_t cause;       /* why it is missing; CAUSE_NONE if there is none. */
};

struct caller_link {
    struct known_frame caller; /* As first seen. */
    uint64_t first_time, last_time;
    bool disputed;          /* Another caller was seen too. */
    bool site_varies;       /* The one caller called from several of its sites, */
    bool saved_hash_varies; /* or with several values in its callee-saved registers. */
};

struct frame_slot {
    struct caller_link link;
    uint64_t saved_hash; /* The frame's own, as first seen. */
    uint64_t varying;    /* The bits of that hash that have changed since. */
    uint32_t calls;      /* How many distinct ones were seen here. */
};

/* More functions than this rarely share a stack pointer; the oldest is then replaced. */
enum {
    MAX_FRAMES_AT_SP = 6
};

/* The functions that were seen with one stack pointer. */
struct frames_at_sp {
    struct known_frame frames[MAX_FRAMES_AT_SP];
    uint64_t first_times[MAX_FRAMES_AT_SP];
    unsigned count, next;
};

struct links *links_create(void);
void links_destroy(struct links *links);

void links_learn(struct links *links, const struct sample_facts *facts,
                 const struct trace_view *trace);

/* How many samples links_learn() has been given. */
uint64_t links_samples(const struct links *links);

static inline struct known_frame known_frame_of(const struct trace_view *trace, size_t index)
{
    const struct trace_frame *frame = &trace->frames[index];
    const struct trace_outcome *outcome = &trace->outcome;
    struct known_frame known = {.site = frame->site, .saved_hash = frame->saved_hash};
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

uint64_t slot_key(uint32_t lineage, const struct known_frame *frame);

/* Each gives NULL if nothing is known. The result holds until more is learned. */
const struct caller_link *links_call(struct links *links, const struct lineage *lineage,
                                     const struct known_frame *frame);
const struct frame_slot *links_slot(struct links *links, const struct lineage *lineage,
                                    const struct known_frame *frame);

/* Copies the frames that were seen with this stack pointer, and returns how many. */
unsigned links_frames_at(struct links *links, const struct lineage *lineage, uint64_t sp,
                         struct known_frame frames[2 * MAX_FRAMES_AT_SP]);
