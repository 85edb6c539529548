#include "analyzer/stitch/gap_search.h"

#include "analyzer/stitch/program_start.h"

enum {
    MAX_CANDIDATES = 64, /* Direct callers: each has a bit. */
    MAX_CHAIN_FRAMES = 256,
    MAX_CHAIN_LENGTH = 6,
    /* Where some chains cannot be followed, the true one may be among them, and another may land by
     * chance. Each slot of a function on a chain is such a chance. */
    MAX_CHANCES = 32,
    MAX_START_FRAMES_SIZE = 1024, /* From main's CFA to the top of the stack. */
};

/* A frame that some chain of calls would put on the stack. */
struct chain_frame {
    struct known_frame frame;
    uint64_t sp;
    uint64_t candidates; /* As bits, the direct callers that such chains begin with. */
    unsigned depth;
    bool is_done;
};

struct gap {
    struct bridge_query *query;
    struct chain_frame frames[MAX_CHAIN_FRAMES]; /* The direct callers come first. */
    size_t count;
    bool is_open; /* Some chain could not be followed. */
    site_list callers;
};

static void add_frame(struct gap *gap, struct chain_frame added)
{
    for (struct chain_frame *held = gap->frames; held < gap->frames + gap->count; held++) {
        if (held->frame.site->function != added.frame.site->function ||
            held->frame.cfa != added.frame.cfa)
            continue;
        held->candidates |= added.candidates;
        if (!added.candidates && held->frame.site != added.frame.site)
            held->frame.site = evidence_function_site(held->frame.site);
        return;
    }
    if (gap->count < MAX_CHAIN_FRAMES)
        gap->frames[gap->count++] = added;
    else
        gap->is_open = true;
}

/* Returns whether the frame can have no other callers. */
static bool add_callers(struct gap *gap, struct chain_frame callee)
{
    struct bridge_query *query = gap->query;
    gap->callers.count = 0;
    bool is_complete =
        call_sites_of(&query->code->call_sites, callee.frame.site, query->index->objects.items,
                      query->index->objects.count, &gap->callers);
    query->work += gap->callers.count + 1;
    VECTOR_EACH (call, &gap->callers) {
        uint64_t size = frame_size_at_call(*call), cfa = callee.frame.cfa + size;
        if (!size || (*call)->call != CALL_DIRECT)
            is_complete = false;
        else if (!query->thread.top || cfa <= query->thread.top)
            add_frame(gap, (struct chain_frame){.frame = {.site = *call, .cfa = cfa},
                                                .sp = callee.frame.cfa,
                                                .candidates = callee.candidates,
                                                .depth = callee.depth + 1});
    }
    gap->is_open |= !is_complete;
    return is_complete;
}

/* In this order, all chains to a frame are known before it is followed. */
static struct chain_frame *innermost_left(struct gap *gap)
{
    struct chain_frame *next = NULL;
    for (struct chain_frame *frame = gap->frames; frame < gap->frames + gap->count; frame++)
        if (!frame->is_done && (!next || frame->frame.cfa < next->frame.cfa))
            next = frame;
    return next;
}

static bool lands(struct bridge_query *query, const struct chain_frame *at)
{
    if (caller_index_slot(query->index, &at->frame))
        return true;
    struct known_frame seen[2 * MAX_FRAMES_AT_SP];
    for (unsigned i = caller_index_frames_at(query->index, at->sp, seen); i--;)
        if (seen[i].site->function == at->frame.site->function && seen[i].cfa == at->frame.cfa)
            return true;
    if (query->thread.top - at->frame.cfa > MAX_START_FRAMES_SIZE)
        return false;
    struct bridge above = callers_of_main(query, &at->frame);
    return bridge_ends_at_top(query, &above);
}

static struct bridge only_caller(const struct chain_frame *caller)
{
    return (struct bridge){.callers = {caller->frame}, .count = 1};
}

static struct bridge search(struct gap *gap)
{
    struct bridge_query *query = gap->query;
    bool is_complete = add_callers(gap, (struct chain_frame){.frame = *query->frame});
    if (is_complete && gap->count == 1)
        return only_caller(&gap->frames[0]);
    if (gap->count > MAX_CANDIDATES)
        return (struct bridge){0};
    for (size_t i = 0; i < gap->count; i++)
        gap->frames[i].candidates = 1ULL << i;
    uint64_t landed = 0, chances = 0;
    for (struct chain_frame *next; (next = innermost_left(gap));) {
        next->is_done = true;
        chances += caller_index_function(query->index, next->frame.site).slots;
        if (lands(query, next))
            landed |= next->candidates;
        else if (next->depth < MAX_CHAIN_LENGTH)
            add_callers(gap, *next);
        else
            gap->is_open = true;
    }
    if (__builtin_popcountll(landed) != 1 || (gap->is_open && chances > MAX_CHANCES))
        return (struct bridge){0};
    return only_caller(&gap->frames[__builtin_ctzll(landed)]);
}

struct bridge gap_search(struct bridge_query *query)
{
    struct gap gap = {.query = query};
    struct bridge bridge = search(&gap);
    VECTOR_FREE(&gap.callers);
    return bridge;
}
