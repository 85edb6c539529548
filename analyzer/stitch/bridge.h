/* A bridge: callers that no sample shows above a frame, and that follow from the program's code. */
#pragma once

#include "analyzer/stitch/call_sites.h"
#include "analyzer/stitch/caller_index.h"
#include "analyzer/unwind/evidence.h"

enum {
    MAX_BRIDGE_FRAMES = 3
};

struct bridge {
    struct known_frame
        callers[MAX_BRIDGE_FRAMES]; /* Innermost first. Their registers are not known. */
    unsigned count;                 /* 0 if there is none. */
};

/* Answers that depend on the code alone, so all processes share them. Zeroed is empty. */
struct code_facts {
    struct call_sites call_sites;
    struct map frame_sizes; /* By function, a Bloom filter of the sizes that its frame takes. */
};

/* What a search for a bridge is given. */
struct bridge_query {
    /* One of these two is set. With a log, the bridger is only read, and nothing is searched. */
    struct code_facts *code;
    struct bridger_log *log;
    struct evidence *evidence;
    struct caller_index *index;
    const struct known_frame *frame; /* The one whose caller is missing. */
    struct unwind_info *program;     /* The executable, or NULL. */
    struct thread_root thread; /* Zeroed if it is not known, or the frame is on another stack. */
    uint64_t work;             /* The search adds the number of call sites that it looks at. */
};
