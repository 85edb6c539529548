/* Where an object's files were looked for, and what came of it. */
#pragma once

#include "base/build_id.h"
#include "base/cause.h"

enum search_goal {
    GOAL_BINARY,
    GOAL_DEBUG_FILE,
    GOAL_ALT_DWARF,   /* What dwz moved out. */
    GOAL_SPLIT_DWARF, /* A .dwo or .dwp file. */
    GOAL_KALLSYMS,
    GOAL_JIT_MAP,
    GOAL_JIT_DUMP,
    GOAL_SOURCE,
    GOAL_COUNT
};

enum search_outcome {
    SEARCH_USED,
    SEARCH_ABSENT,
    SEARCH_OTHER_BUILD, /* It has another build id, or none. */
    SEARCH_CHANGED,     /* No build id was recorded, and something else shows another file. */
    SEARCH_UNUSABLE,    /* No regular file, not readable, damaged, or without what is wanted. */
    SEARCH_SHORTAGE,    /* It could not be read for lack of memory or file descriptors. */
};

struct search_step {
    enum search_goal goal;
    enum search_outcome outcome;
    const char *place;
    const char *reason;       /* Plain words; "" for a file that was used. */
    struct build_id build_id; /* Of the file that was there. */
};

struct object_status {
    /* CAUSE_NONE, or what is wrong with the object as a whole. With CAUSE_BUILD_ID_UNRECORDED, a
     * file was either refused, or used (found_at is set) with nothing to show that it is right. */
    enum cause cause;
    const char *found_at, *debug_found_at; /* NULL if not found. */
    const struct search_step *steps;       /* Every place tried, grouped by goal, in order. */
    size_t step_count;
    bool is_unverified;   /* Neither a build id nor an inode shows that the binary is right. */
    bool is_from_sysroot; /* But the user vouches for it, so that is no cause. */
};
