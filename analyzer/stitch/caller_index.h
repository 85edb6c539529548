/* Who called whom at which stack addresses, in the samples of one process so far.
 *
 * A frame is looked up in two ways:
 *  - by its slot: the function and the CFA;
 *  - by its call: the slot, the return address and the callee-saved registers. Two frames that
 * agree in all of these are nearly always one activation of the function. Threads need no place in
 * the key, since their stacks lie apart, and a coroutine keeps its slots when it moves to another
 * thread. Only frames that were unwound from a dump are indexed, never stitched ones. The least
 * recently used entries are evicted. */
#pragma once

#include "analyzer/sample.h"
#include "analyzer/stitch/cache.h"
#include "analyzer/unwind/trace.h"

struct known_frame {
    struct site *site; /* Resolved, or NULL for an address in no mapping. */
    uint64_t cfa;      /* Its caller's stack pointer, or 0 if that is not known. */
    uint64_t saved_hash : HASH_LANES *LANE_BITS; /* As in struct trace_frame. */
    uint64_t is_last : 1;                        /* No sample can show its caller. */
    uint64_t cause : 8; /* With is_last: why that is missing, or CAUSE_NONE if there is none. */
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
    uint64_t saved_hash;   /* The frame's own, as first seen. */
    uint32_t calls;        /* How many distinct ones were seen here. */
    uint8_t varying_lanes; /* As bits, the lanes of the hash that have changed since. */
};

/* One function at any stack address. */
struct function_history {
    uint32_t caller; /* The `function` of the first caller's site. */
    uint32_t slots;
    uint32_t recursive_slots; /* Those in which it was only ever called by itself. */
    uint32_t page_offsets;    /* How many distinct ones its CFA had. */
    bool has_many_callers;
};

/* One function with its CFA at one offset within a page. The stacks of a pool's threads, and those
 * of goroutines, lie whole pages apart, so the same chain of calls gives the same offsets in each.
 */
struct sibling_slot {
    struct caller_link link; /* The caller's CFA is relative to the frame's, or 0. */
    uint32_t stacks;         /* How many distinct CFAs were seen. */
};

/* The outer end of one thread's stack. */
struct thread_root {
    uint64_t top;                   /* The highest stack pointer of an outermost frame. */
    struct unwind_info *top_object; /* That frame's: the loader, the program, or the C library. */
    struct known_frame trunk; /* main() or the thread's start function. Its site may be NULL. */
    uint64_t trunk_sp;
    bool is_first; /* The process's first thread, which runs main(). */
};

enum {
    /* More functions than this rarely share a stack pointer; the oldest is then replaced. */
    MAX_FRAMES_AT_SP = 6,
    /* A function that was seen at more offsets within a page meets one of them by chance too often.
     */
    MAX_PAGE_OFFSETS = 4,
    STACK_PAGE = 4096,  /* Stacks lie a multiple of this apart on every machine. */
    RECENT_THREADS = 8, /* Those whose last trace is kept. */
};

struct recent_stack {
    uint32_t lineage, age;
    struct trace trace;
};

struct caller_index {
    /* What the parent process had shown before `forked_at` is found too. The owner sets `parent`
     * before it asks, and may leave it NULL. */
    struct caller_index *parent;
    uint64_t forked_at;

    uint64_t samples;
    struct thread_root worker; /* Of the thread other than the first that showed a trunk last. */
    VECTOR(struct unwind_info *) objects; /* Those that frames were seen in. */

    /* Private. */
    struct cache calls, slots, siblings, functions, by_sp, roots;
    struct recent_stack recent[RECENT_THREADS];
};

void caller_index_init(struct caller_index *index);
void caller_index_free(struct caller_index *index);
size_t caller_index_bytes(const struct caller_index *index);

void caller_index_add(struct caller_index *index, const struct sample_facts *facts,
                      const struct trace_view *trace);

/* These give NULL if nothing is known. The result holds until the next trace is added. */
const struct caller_link *caller_index_call(struct caller_index *index,
                                            const struct known_frame *frame);
const struct frame_slot *caller_index_slot(struct caller_index *index,
                                           const struct known_frame *frame);
const struct sibling_slot *caller_index_sibling(struct caller_index *index,
                                                const struct known_frame *frame);

/* A function of which nothing is known counts as having many callers. */
struct function_history caller_index_function(struct caller_index *index, const struct site *site);

/* Copies the frames that were seen with this stack pointer, and returns how many. */
unsigned caller_index_frames_at(struct caller_index *index, uint64_t sp,
                                struct known_frame frames[2 * MAX_FRAMES_AT_SP]);

/* Zeroed if no sample of the thread was complete. */
struct thread_root caller_index_root(struct caller_index *index, uint32_t lineage);

/* Whether an object is glibc's C library, or its thread library before version 2.34. */
bool info_is_libc(const struct unwind_info *info);

static inline uint64_t slot_key(const struct known_frame *frame)
{
    return hash_combine(frame->site->function, frame->cfa);
}

/* As bits, the lanes in which two hashes of callee-saved registers differ. */
static inline unsigned differing_lanes(uint64_t first, uint64_t second)
{
    unsigned lanes = 0;
    for (unsigned lane = 0; lane < HASH_LANES; lane++)
        lanes |= (((first ^ second) >> lane * LANE_BITS & ((1 << LANE_BITS) - 1)) != 0) << lane;
    return lanes;
}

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
                        (outcome->end == END_CUT && outcome->cause != CAUSE_CHAIN_DEPTH_LIMIT &&
                         !outcome->bad_caller);
        known.cause = outcome->cause;
    }
    return known;
}
