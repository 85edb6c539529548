/* Why a frame is unnamed, a stack is cut, or a recording is poor. */
#pragma once

/* Of two that affect as many samples, the earlier is the one to mend first. */
enum cause {
    CAUSE_NONE,
    CAUSE_NO_CALL_GRAPH,
    CAUSE_JIT_MAP_MISSING,
    CAUSE_NO_FRAME_POINTER,
    CAUSE_CHAIN_DEPTH_LIMIT,
    CAUSE_STACK_DUMP_TOO_SMALL,
    CAUSE_STACK_UNREADABLE,
    CAUSE_GOROUTINE_STACK,
    CAUSE_VIRTUAL_THREAD,
    CAUSE_NO_UNWIND_INFO,
    CAUSE_ANALYSIS_LIMIT,
    CAUSE_PRECISE_SKID,
    CAUSE_RESOURCE_LIMIT,
    CAUSE_OBJECT_MISSING,
    CAUSE_BUILD_ID_MISMATCH,
    CAUSE_BUILD_ID_UNRECORDED,
    CAUSE_STRIPPED,
    CAUSE_DEBUG_INFO_MISSING,
    CAUSE_UNMAPPED_ADDRESS,
    CAUSE_KERNEL_SYMBOLS_MISSING,
    CAUSE_KERNEL_ADDRESSES_HIDDEN,
    CAUSE_LOST_SAMPLES,
    CAUSE_RECORDING_INCOMPLETE,
    CAUSE_TOO_FEW_SAMPLES,
    CAUSE_COUNT
};

/* The name in JSON and in stored profiles, such as "no-frame-pointer". It never changes. */
const char *cause_name(enum cause cause);
/* A few plain words, for a tooltip or a one-line hint. */
const char *cause_summary(enum cause cause);
