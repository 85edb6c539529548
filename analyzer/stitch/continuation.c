#include "analyzer/stitch/continuation.h"

#include "analyzer/unwind/evidence.h"

/* Chosen with `make accuracy`. */
enum {
    ENOUGH_CALLS = 4,
    NEAR_THE_ROOT = 10, /* Frames. */
};

struct continuation {
    struct links *links;
    const struct sample_facts *facts;
    struct trace *trace;
    struct known_frame frame; /* The outermost so far. */
    bool has_contents;        /* Its contents are this invocation's. */
    bool crossed_bridge;
    size_t most_frames;
};

bool frame_is_large(const struct sample_facts *facts, const struct known_frame *frame, uint64_t sp)
{
    return frame->cfa - sp >= facts->dump_room / 2;
}

bool can_continue(const struct trace_view *trace)
{
    const struct trace_frame *last = trace->count ? &trace->frames[trace->count - 1] : NULL;
    return last && trace_ran_out(&trace->outcome) && last->site && last->sp &&
           trace->outcome.caller_sp > last->sp;
}

static void add_caller(struct continuation *at, struct known_frame caller, enum frame_method method)
{
    trace_add_at(at->trace, caller.site, at->frame.cfa, caller.contents, method);
    at->frame = caller;
}

static bool follow(struct continuation *at, const struct link *link, enum frame_method method)
{
    if (link->disputed)
        return false;
    struct known_frame caller = link->caller;
    if (link->site_varies)
        caller.site = evidence_function_site(caller.site);
    add_caller(at, caller, method);
    at->has_contents = !link->contents_vary && !link->site_varies;
    return true;
}

static bool contents_fit(const struct place *place, uint64_t contents)
{
    uint64_t differing = place->contents ^ contents, lane = (1 << LANE_BITS) - 1;
    for (unsigned i = 0; i < HASH_LANES; i++, lane <<= LANE_BITS)
        if (differing & lane && !(place->varying & lane))
            return false;
    return true;
}

/* That no other caller was seen says little of a place that was seen only a few times, all before
 * or all after the sample. But the frames above a bridge may never be seen again while it lasts.
 * They are trusted near the root, where a thread has few ways to go. */
static bool trust(struct continuation *at, const struct place *place)
{
    uint64_t time = at->facts->time;
    if (place->calls >= ENOUGH_CALLS ||
        (place->link.first_time < time && time < place->link.last_time))
        return true;
    at->most_frames = min_u64(at->most_frames, at->trace->frames.count + NEAR_THE_ROOT);
    return at->crossed_bridge;
}

static bool step(struct continuation *at, struct bridger *bridger)
{
    const struct lineage *lineage = &at->facts->lineage;
    const struct link *call = at->has_contents ? links_call(at->links, lineage, &at->frame) : NULL;
    if (call)
        return follow(at, call, METHOD_STITCHED);
    const struct place *place = links_place(at->links, lineage, &at->frame);
    if (place)
        return (!at->has_contents || contents_fit(place, at->frame.contents)) && trust(at, place) &&
               follow(at, &place->link, METHOD_BRIDGED);
    if (!frame_is_large(at->facts, &at->frame, VECTOR_LAST(&at->trace->frames).sp))
        return false;
    struct bridge bridge = bridger_find(bridger, lineage, &at->frame);
    for (unsigned i = 0; i < bridge.count; i++)
        add_caller(at, bridge.callers[i], METHOD_BRIDGED);
    at->has_contents = false;
    at->crossed_bridge = true;
    return bridge.count;
}

bool continue_trace(struct links *links, struct bridger *bridger, const struct sample_facts *facts,
                    const struct trace_view *trace, struct trace *whole)
{
    trace_copy(whole, trace);
    struct continuation at = {links, facts, whole,      known_frame_of(trace, trace->count - 1),
                              true,  false, TRACE_LIMIT};
    while (!at.frame.is_last)
        if (!at.frame.cfa || whole->frames.count >= at.most_frames || !step(&at, bridger))
            return false;
    whole->outcome = (struct trace_outcome){
        .end = at.frame.cause ? END_CUT : END_OUTERMOST,
        .cause = at.frame.cause,
        .skid = trace->outcome.skid,
        .stitched = true,
    };
    return true;
}
