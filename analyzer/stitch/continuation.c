#include "analyzer/stitch/continuation.h"

#include "analyzer/unwind/evidence.h"

enum {
    /* A slot that had one caller in so many distinct calls is taken to have no other. Fewer lets in
     * wrong callers in `make accuracy ONLY=stitching`, and more loses right ones. */
    ENOUGH_CALLS = 4,
    /* Weak evidence is accepted for at most so many frames under the outermost. */
    NEAR_THE_ROOT = 10,
};

struct continuation {
    struct links *links;
    const struct sample_facts *facts;
    struct trace *trace;
    struct known_frame frame; /* The outermost so far. */
    bool has_saved_hash;      /* Its registers are known to be this sample's. */
    bool crossed_bridge;
    size_t max_frames;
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
    trace_add_at(at->trace, caller.site, at->frame.cfa, caller.saved_hash, method);
    at->frame = caller;
}

static bool follow(struct continuation *at, const struct caller_link *link,
                   enum frame_method method)
{
    if (link->disputed)
        return false;
    struct known_frame caller = link->caller;
    if (link->site_varies)
        caller.site = evidence_function_site(caller.site);
    add_caller(at, caller, method);
    at->has_saved_hash = !link->saved_hash_varies && !link->site_varies;
    return true;
}

static bool registers_fit(const struct frame_slot *slot, uint64_t saved_hash)
{
    uint64_t differing = slot->saved_hash ^ saved_hash, lane = (1 << LANE_BITS) - 1;
    for (unsigned i = 0; i < HASH_LANES; i++, lane <<= LANE_BITS)
        if (differing & lane && !(slot->varying & lane))
            return false;
    return true;
}

/* That no other caller was seen says little of a place that was seen only a few times, all before
 * or all after the sample. But the frames above a bridge may never be seen again while it lasts.
 * They are trusted near the root, where a thread has few ways to go. */
static bool trust(struct continuation *at, const struct frame_slot *slot)
{
    uint64_t time = at->facts->time;
    if (slot->calls >= ENOUGH_CALLS ||
        (slot->link.first_time < time && time < slot->link.last_time))
        return true;
    at->max_frames = min_u64(at->max_frames, at->trace->frames.count + NEAR_THE_ROOT);
    return at->crossed_bridge;
}

static bool step(struct continuation *at, struct bridger *bridger)
{
    const struct lineage *lineage = &at->facts->lineage;
    const struct caller_link *call =
        at->has_saved_hash ? links_call(at->links, lineage, &at->frame) : NULL;
    if (call)
        return follow(at, call, METHOD_STITCHED);
    const struct frame_slot *slot = links_slot(at->links, lineage, &at->frame);
    if (slot)
        return (!at->has_saved_hash || registers_fit(slot, at->frame.saved_hash)) &&
               trust(at, slot) && follow(at, &slot->link, METHOD_BRIDGED);
    if (!frame_is_large(at->facts, &at->frame, VECTOR_LAST(&at->trace->frames).sp))
        return false;
    struct bridge bridge = bridger_find(bridger, lineage, &at->frame);
    for (unsigned i = 0; i < bridge.count; i++)
        add_caller(at, bridge.callers[i], METHOD_BRIDGED);
    at->has_saved_hash = false;
    at->crossed_bridge = true;
    return bridge.count;
}

bool continue_trace(struct links *links, struct bridger *bridger, const struct sample_facts *facts,
                    const struct trace_view *trace, struct trace *whole)
{
    trace_copy(whole, trace);
    struct continuation at = {
        .links = links,
        .facts = facts,
        .trace = whole,
        .frame = known_frame_of(trace, trace->count - 1),
        .has_saved_hash = true,
        .max_frames = TRACE_LIMIT,
    };
    while (!at.frame.is_last)
        if (!at.frame.cfa || whole->frames.count >= at.max_frames || !step(&at, bridger))
            return false;
    whole->outcome = (struct trace_outcome){
        .end = at.frame.cause ? END_CUT : END_OUTERMOST,
        .cause = at.frame.cause,
        .skid = trace->outcome.skid,
        .stitched = true,
    };
    return true;
}
