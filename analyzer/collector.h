/* Sums traces into stacks of sites, which get their names only at the end. Zeroed is empty. */
#pragma once

#include "analyzer/stack_codes.h"
#include "base/profile.h"

/* A thread's last stack: most of it is also the next one's. */
struct recent_stack {
    stack_id base;                   /* What lies above the frames that the unwinder found. */
    VECTOR(struct stack_step) steps; /* Those frames, outermost first. */
};

/* What a code stands for. */
struct coded_frame {
    struct site *site; /* NULL only for a gap. */
    uint8_t tag;
    bool is_root; /* A gap is [truncated] at the root, and [skipped] elsewhere. */
};

struct collector {
    /* Its stacks' frames are codes, and its events are indices in the recording's header. Its
     * threads are those of the final profile. It has no locations. */
    struct profile sums;
    VECTOR(struct coded_frame) frames; /* By code. */
    struct id_index other_codes;       /* Those that no site keeps. */
    uint64_t stacks_added;
    struct map unmapped; /* Sites with no binary, by address. */
    struct arena arena;
    struct recent_stack recent[RECENT_STACKS];
    VECTOR(struct profile_entry) entries;
};

void collector_free(struct collector *collector);

/* Adds a batch's stacks. Gives an entry for each trace, which holds until the next call: for a
 * sample that is shown, the one to add to `sums`. */
const struct profile_entry *collector_add_stacks(struct collector *collector,
                                                 const struct trace_batch *batch,
                                                 struct stack_codes *codes);
