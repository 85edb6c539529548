/* Who called whom at which stack addresses, in the samples of one process so far.
 *
 * A frame is looked up in two ways:
 *  - by its slot: the function and the CFA;
 *  - by its call: the slot, the return address and the callee-saved registers. Two frames that
 *    agree in all of these are nearly always one activation of the function.
 *
 * Threads need no place in the key, since their stacks lie apart, and a coroutine keeps its slots
 * when it moves to another thread. Only frames that were unwound from a dump are indexed, never
 * stitched ones. The least recently used entries are evicted. */
#pragma once

#include "analyzer/sample.h"
#include "analyzer/stitch/cache.h"
#include "analyzer/unwind/trace.h"

struct known_frame {
    struct site *site; /* Resolved, or NULL for an address in no mapping. */
    uint64_t cfa;      /* Its caller's stack pointer, or 0 if that is not known. */
    /* One word, which is written at once. Copying a struct whose bit fields were just written one
     * by one stalls the processor's store forwarding. */
    uint64_t saved_hash : HASH_LANES *LANE_BITS; /* As in struct trace_frame. */
    uint64_t is_last : 1;                        /* No sample can show its caller. */
    uint64_t cause : 64 - 1 -
        HASH_LANES *LANE_BITS; /* With is_last: why that is missing, or CAUSE_NONE. */
};

struct caller_link {
    struct known_frame caller; /* As first seen. */
    uint64_t first_time;
    uint32_t calls;         /* In a slot, how many distinct ones were seen. */
    bool disputed;          /* Another caller was seen too. */
    bool site_varies;       /* The one caller called from several of its sites, */
    bool saved_hash_varies; /* or with several values in its callee-saved registers. */
};

struct frame_slot {
    struct caller_link link;
    uint64_t last_time;
    uint64_t saved_hash;    /* The frame's own, as first seen. */
    uint64_t varying_lanes; /* Those that have changed since: see differing_lanes(). */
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
 * of goroutines, lie whole pages apart, so the same chain of calls gives the same offsets in
 * each. */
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
    /* A function that was seen at more offsets within a page meets one of them by chance too
     * often. */
    MAX_PAGE_OFFSETS = 4,
    STACK_PAGE = 4096, /* Stacks lie a multiple of this apart on every machine. */
    /* clone() and start_thread() lie above a thread's function, and three frames above main(). */
    MAX_START_FRAMES = 3,
    /* Slots and their calls are spread over so many tables, which threads fill side by side. */
    INDEX_SHARDS = 16,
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
    struct index_shard {
        struct cache calls, slots;
    } shards[INDEX_SHARDS];
    struct cache siblings, functions, by_sp, roots;
};

/* Which sample showed something. */
struct index_moment {
    struct caller_index *index;
    uint64_t time, sample; /* The second counts the index's samples. */
};

/* A frame of a trace, with all that its slot and its call take from it. */
struct seen_frame {
    const struct index_moment *at;
    uint64_t slot_key, call_key; /* The second is 0 if the frame is in no call. */
    uint64_t saved_hash;
    struct known_frame caller;
    const struct trace_frame *frame; /* Its caller's follows it. */
};

/* A slot is new, or was seen with another caller or call site. */
struct slot_change {
    const struct seen_frame *seen;
    const struct site *first_caller; /* Only if that has now been disputed. */
    bool is_new;
};

void caller_index_init(struct caller_index *index);
void caller_index_free(struct caller_index *index);
size_t caller_index_bytes(const struct caller_index *index);

/* Adding takes these steps, which indexing.h puts together. The first may run on one thread for
 * each shard. It takes frames of one shard, and returns how many changes it wrote. */
size_t caller_index_add_frames(const struct seen_frame *frames, size_t count,
                               struct slot_change *changes);
/* These two may run on one thread, */
void caller_index_add_to_functions(const struct slot_change *changes, size_t count);
void caller_index_add_root(const struct index_moment *at, uint32_t lineage,
                           const struct trace_view *trace);
/* and these two on another. */
void caller_index_add_to_stack_pointers(const struct slot_change *changes, size_t count);
void caller_index_add_outermost(const struct index_moment *at, const struct trace_view *trace);

/* These give NULL if nothing is known. The result holds until the next trace is added, and
 * meanwhile any thread may ask. */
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

static inline unsigned slot_shard(uint64_t slot_key)
{
    return slot_key >> 8 & (INDEX_SHARDS - 1);
}

static inline uint64_t call_key(uint64_t slot_key, const struct known_frame *frame)
{
    return hash_combine(slot_key + frame->site->address, frame->saved_hash) | 1;
}

/* The top bit of each lane in which two hashes of callee-saved registers differ. */
static inline uint64_t differing_lanes(uint64_t first, uint64_t second)
{
    const uint64_t all = (1ULL << HASH_LANES * LANE_BITS) - 1;
    const uint64_t tops = all / ((1 << LANE_BITS) - 1) << (LANE_BITS - 1), rest = all & ~tops;
    uint64_t differing = first ^ second;
    return (((differing & rest) + rest) | differing) & tops;
}

static inline struct known_frame known_frame_of(const struct trace_view *trace, size_t index)
{
    const struct trace_frame *frame = &trace->frames[index];
    const struct trace_outcome *outcome = &trace->outcome;
    if (frame->site)
        site_rule(frame->site);
    uint64_t cfa = 0;
    bool is_last = false;
    enum cause cause = CAUSE_NONE;
    if (index + 1 < trace->count) {
        cfa = frame[1].sp;
    } else if (trace_ran_out(outcome)) {
        cfa = outcome->caller_sp;
    } else {
        is_last = outcome->end == END_OUTERMOST ||
                  (outcome->end == END_CUT && outcome->cause != CAUSE_CHAIN_DEPTH_LIMIT &&
                   !outcome->bad_caller);
        cause = outcome->cause;
    }
    return (struct known_frame){.site = frame->site,
                                .cfa = cfa,
                                .saved_hash = frame->saved_hash,
                                .is_last = is_last,
                                .cause = cause};
}
