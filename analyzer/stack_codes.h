/* A batch's traces in the form that the collector takes: a code of four bytes for each frame, and
 * none for the outer frames that a thread's last trace had too. Any thread can make them, right
 * after unwinding, which leaves little for the one thread that collects. Zeroed is empty. */
#pragma once

#include "analyzer/trace_batch.h"

/* A frame's code is the collector's number for its site and its tag. The tag is the frame's method,
 * or GAP_TAG plus a gap's cause. A site keeps the code of the first tag that it was seen with. */
enum {
    GAP_TAG = 32,
    TAG_COUNT = 64,
    RECENT_STACKS = 64, /* By thread id. Threads that fall on one only share fewer frames. */
};
_Static_assert((int)METHOD_COUNT <= GAP_TAG && GAP_TAG + CAUSE_COUNT <= TAG_COUNT, "tags fit");

#define NO_CODE UINT32_MAX

static inline uint32_t site_code(const struct site *site, unsigned tag)
{
    uint32_t kept = site ? atomic_load_explicit(&site->code, memory_order_relaxed) : 0;
    return kept % TAG_COUNT == tag ? kept / TAG_COUNT - 1 : NO_CODE;
}

static inline unsigned frame_tag(const struct trace_frame *frame)
{
    return frame->gap ? GAP_TAG + frame->gap : frame->method;
}

struct stack_codes {
    /* By trace, for the frames that the unwinder found. */
    VECTOR(struct coded_stack {
        uint32_t shared; /* With the batch's last trace of the same recent stack. */
        bool has_gap;
    }) stacks;
    VECTOR(uint32_t) codes; /* Of each trace's other frames, outermost first. */
    /* The frames that have no code yet. Their tag stands in its place. */
    VECTOR(struct uncoded_frame {
        struct site *site;
        uint32_t code;  /* Its index in `codes`, */
        uint32_t frame; /* and in the batch's frames. */
    }) uncoded;
};

/* Samples that are not shown get no codes. */
void stack_codes_make(struct stack_codes *codes, const struct trace_batch *batch);
void stack_codes_free(struct stack_codes *codes);
