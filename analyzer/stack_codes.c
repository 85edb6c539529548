#include "analyzer/stack_codes.h"

/* Frames without a site are never shared, since their addresses are not compared. */
static struct coded_stack compare(const struct trace_frame *end, size_t count,
                                  const struct trace_frame *last_end, size_t last_count)
{
    struct coded_stack stack = {0};
    for (size_t most = min_u64(count, last_count); stack.shared < most; stack.shared++) {
        const struct trace_frame *now = --end, *then = --last_end;
        if (now->site != then->site || now->method != then->method || now->gap != then->gap ||
            !now->site)
            break;
        stack.has_gap |= now->gap != 0;
    }
    return stack;
}

/* Returns whether one of the frames is a gap. */
static bool add_codes(struct stack_codes *codes, const struct trace_frame *frames, size_t first,
                      size_t count)
{
    VECTOR_RESERVE(&codes->codes, codes->codes.count + count);
    uint32_t *next = codes->codes.items + codes->codes.count;
    unsigned tags = 0;
    for (size_t at = first + count; at-- > first; next++) {
        struct site *site = frames[at].site;
        unsigned tag = frame_tag(&frames[at]);
        tags |= tag;
        *next = site_code(site, tag);
        if (UNLIKELY(*next == NO_CODE)) {
            *next = tag;
            VECTOR_PUSH(&codes->uncoded, (struct uncoded_frame){.site = site,
                                                                .code = next - codes->codes.items,
                                                                .frame = at});
        }
    }
    codes->codes.count += count;
    return tags & GAP_TAG;
}

void stack_codes_make(struct stack_codes *codes, const struct trace_batch *batch)
{
    codes->stacks.count = codes->codes.count = codes->uncoded.count = 0;
    struct {
        uint32_t end, count;
    } recent[RECENT_STACKS] = {0};
    const struct trace_frame *frames = batch->frames.items;
    VECTOR_EACH (trace, &batch->traces) {
        struct coded_stack stack = {0};
        if (sample_is_shown(&trace->facts)) {
            __auto_type last = &recent[trace->facts.thread % RECENT_STACKS];
            uint32_t end = trace->first + trace->count;
            stack = compare(frames + end, trace->count, frames + last->end, last->count);
            stack.has_gap |= add_codes(codes, frames, trace->first, trace->count - stack.shared);
            last->end = end;
            last->count = trace->count;
        }
        VECTOR_PUSH(&codes->stacks, stack);
    }
}

void stack_codes_free(struct stack_codes *codes)
{
    VECTOR_FREE(&codes->stacks);
    VECTOR_FREE(&codes->codes);
    VECTOR_FREE(&codes->uncoded);
}
