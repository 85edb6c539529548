/* A trace: one sample's stack as the unwinder found it, before stitching and naming. */
#pragma once

#include "analyzer/unwind/saved_hash.h"
#include "analyzer/unwind/site.h"
#include "base/cause.h"

enum {
    /* Frames in a trace. The largest dump that perf takes holds 16,382 on a 32-bit machine. */
    TRACE_LIMIT = 32768,
};

struct trace_frame {
    /* NULL for an address in no mapping. For a gap, the frame whose caller is missing. */
    struct site *site;
    /* The frame's stack pointer, or 0 if it is not known. */
    uint64_t sp;
    union {
        struct {
            uint64_t saved_hash : HASH_LANES *LANE_BITS; /* With a site. See saved_hash.h. */
            uint64_t method : 4;                         /* enum frame_method */
            uint64_t gap : 6; /* enum cause: if set, this is no frame but [skipped]. */
        };
        /* Without a site: the runtime address, whose top bits are copies of its sign. */
        int64_t unmapped_address : HASH_LANES *LANE_BITS;
    };
};
_Static_assert(METHOD_COUNT <= 1 << 4 && CAUSE_COUNT <= 1 << 6, "the fields hold their enums");

enum trace_end {
    END_OUTERMOST, /* The last frame has no caller. */
    END_OPEN,      /* Nothing shows whether it has one. */
    END_CUT,       /* Its callers are missing, for the reason in `cause`. */
};

/* How a trace ends, and what is known of it as a whole. */
struct trace_outcome {
    uint8_t end;       /* enum trace_end */
    uint8_t cause;     /* enum cause */
    bool bad_caller;   /* A step gave an address that cannot be the caller. */
    bool ends_at_zero; /* It ended at a return address of zero. */
    bool skid;         /* The sampled address is older than the stack. */
    bool stitched;     /* Its outer frames are from other samples. */
    /* When the dump ran out: the stack pointer of the missing caller, or 0 if it is not known. */
    uint64_t caller_sp;
};

struct trace {
    VECTOR(struct trace_frame) frames; /* Innermost first. */
    struct trace_outcome outcome;
};

/* A borrowed trace, valid only during the call that receives it. */
struct trace_view {
    const struct trace_frame *frames;
    size_t count;
    struct trace_outcome outcome;
};

/* The runtime address of a frame that has no site. */
static inline uint64_t unmapped_address(const struct trace_frame *frame)
{
    return frame->unmapped_address;
}

static inline void trace_clear(struct trace *trace)
{
    trace->frames.count = 0;
    trace->outcome = (struct trace_outcome){.end = END_OPEN};
}

/* Adds a caller. The frame is built in place, since copying one whose bit fields were just written
 * stalls the processor's store forwarding. */
static inline void trace_add_at(struct trace *trace, struct site *site, uint64_t sp,
                                uint64_t saved_hash, enum frame_method method)
{
    VECTOR_RESERVE(&trace->frames, trace->frames.count + 1);
    trace->frames.items[trace->frames.count++] =
        (struct trace_frame){.site = site, .sp = sp, .saved_hash = saved_hash, .method = method};
}

static inline void trace_add(struct trace *trace, struct site *site, enum frame_method method)
{
    trace_add_at(trace, site, 0, 0, method);
}

/* Marks callers of the last frame as missing. */
static inline void trace_skip(struct trace *trace, enum cause cause)
{
    VECTOR_PUSH(&trace->frames,
                (struct trace_frame){.site = VECTOR_LAST(&trace->frames).site, .gap = cause});
}

static inline void trace_cut(struct trace *trace, enum cause cause)
{
    trace->outcome.end = END_CUT;
    trace->outcome.cause = cause;
}

/* Adds another trace's frames from `first` outward, and ends as that one does. */
static inline void trace_continue(struct trace *trace, const struct trace *other, size_t first)
{
    if (first < other->frames.count)
        VECTOR_APPEND(&trace->frames, other->frames.items + first, other->frames.count - first);
    trace->outcome = other->outcome;
}

static inline void trace_copy(struct trace *trace, const struct trace_view *view)
{
    trace->frames.count = 0;
    VECTOR_APPEND(&trace->frames, view->frames, view->count);
    trace->outcome = view->outcome;
}

static inline void trace_swap(struct trace *a, struct trace *b)
{
    struct trace was = *a;
    *a = *b;
    *b = was;
}

/* Whether the walk stopped for lack of stack bytes rather than for lack of a rule. */
static inline bool trace_ran_out(const struct trace_outcome *outcome)
{
    return outcome->end == END_CUT && (outcome->cause == CAUSE_STACK_DUMP_TOO_SMALL ||
                                       outcome->cause == CAUSE_STACK_UNREADABLE);
}

/* How many frames, from the innermost, lie on the stack that was dumped. A signal's handler may
 * run on a stack of its own, far from the code that it interrupted. */
static inline size_t frames_on_dumped_stack(const struct trace_frame *frames, size_t count)
{
    enum {
        /* Well above a real signal frame (11 KB with AMX), so a longer step changed stacks. */
        MAX_SIGNAL_FRAME_SIZE = 1 << 17
    };
    for (size_t i = 1; i < count; i++)
        if (frames[i].method == METHOD_SIGNAL && frames[i].sp && frames[i - 1].sp &&
            frames[i].sp - frames[i - 1].sp > MAX_SIGNAL_FRAME_SIZE)
            return i;
    return count;
}

static inline void trace_free(struct trace *trace)
{
    VECTOR_FREE(&trace->frames);
}
