#include "analyzer/stitch/next_caller.h"

/* These were chosen with `make accuracy ONLY=stitching`. With smaller ones, a compiler's recursive
 * functions get wrong callers; larger ones lose right callers and gain nothing. */
enum {
    /* A slot that had one caller in so many distinct calls is taken to have no other. */
    ENOUGH_CALLS = 4,
    ENOUGH_CALLS_WITHOUT_REGISTERS = 8,
    /* With fewer calls, a function that has other callers elsewhere is followed tentatively. */
    CERTAIN_CALLS = 16,
    /* A function is recursive if it called itself in so many slots, and in so many times as many as
     * it had another caller in. */
    RECURSIVE_SLOTS = 16,
};

enum {
    /* Smaller frames end where many sampled functions do, so one of those would fit by chance. */
    MIN_LARGE_FRAME = 1024
};

/* The frames from here on stay only if they lead to the end of the stack. A wrong caller usually
 * leads nowhere, and a cut stack gains too little to be worth the risk. */
static void mark_tentative(struct continuation *at)
{
    at->is_tentative = true;
    if (at->certain_frames)
        return;
    at->certain_frames = at->trace->frames.count;
    at->certain_cfa = at->frame.cfa;
}

static inline void add_caller(struct continuation *at, const struct known_frame *caller,
                              struct site *site, enum frame_method method)
{
    trace_add_at(at->trace, site, at->frame.cfa, caller->saved_hash, method);
    at->frame = *caller;
    at->frame.site = site;
    at->has_saved_hash = false;
}

static void follow(struct continuation *at, const struct caller_link *link,
                   enum frame_method method)
{
    struct site *site = link->caller.site;
    add_caller(at, &link->caller, link->site_varies ? evidence_function_site(site) : site, method);
    at->has_saved_hash = !link->saved_hash_varies && !link->site_varies;
}

/* Samples that end in one frame take one way outward, as long as each function has one caller. */
static bool is_common(struct continuation *at, const struct function_history *function)
{
    at->is_common = at->is_common || bridger_is_common(at->bridger, &at->frame);
    return at->is_common || (!function->has_many_callers && at->cut_is_common);
}

static bool is_recursive(const struct function_history *function)
{
    return function->recursive_slots >= RECURSIVE_SLOTS &&
           function->slots - function->recursive_slots <=
               function->recursive_slots / RECURSIVE_SLOTS;
}

static bool is_after(struct continuation *at, uint64_t time)
{
    if (at->facts->time > time) {
        at->times.start = max_u64(at->times.start, time + 1);
        return true;
    }
    at->times.end = min_u64(at->times.end, add_saturating(time, 1));
    return false;
}

/* Whether the sample lies between the slot's first and last, or no further than this from them. */
static bool is_between(struct continuation *at, const struct frame_slot *slot, uint64_t margin)
{
    uint64_t first = slot->link.first_time, end = add_saturating(slot->last_time, margin);
    return (margin > first || is_after(at, first - margin)) && end && !is_after(at, end - 1);
}

/* Whether the sample lies within twice the usual time between the slot's calls from one of them. */
static bool is_near_in_time(struct continuation *at, const struct frame_slot *slot)
{
    return is_between(at, slot, (slot->last_time - slot->link.first_time) / slot->link.calls * 2);
}

static bool registers_fit(const struct continuation *at, const struct frame_slot *slot)
{
    return at->has_saved_hash &&
           !(differing_lanes(slot->saved_hash, at->frame.saved_hash) & ~slot->varying_lanes);
}

enum attestation {
    UNATTESTED,
    WEAKLY_ATTESTED,
    WELL_ATTESTED,
};

static enum attestation attestation_of(struct continuation *at, const struct frame_slot *slot,
                                       const struct function_history *function)
{
    bool is_bracketed = is_between(at, slot, 0);
    bool has_one_caller = !function->has_many_callers;
    if (at->has_saved_hash && at->saves_registers) {
        if (!registers_fit(at, slot))
            return has_one_caller ? WEAKLY_ATTESTED : UNATTESTED;
        if (is_bracketed || slot->link.calls >= ENOUGH_CALLS)
            return WELL_ATTESTED;
    } else if (slot->link.calls >= ENOUGH_CALLS_WITHOUT_REGISTERS
                   ? has_one_caller || is_near_in_time(at, slot)
                   : at->saves_registers && (is_bracketed || slot->link.calls >= ENOUGH_CALLS)) {
        return WELL_ATTESTED;
    }
    return has_one_caller || is_bracketed || slot->link.calls > 1 ? WEAKLY_ATTESTED : UNATTESTED;
}

/* As follow(), for a link that other samples took. If the caller has several calls of the function,
 * that does not show which one this sample is in. */
static void follow_to_function(struct continuation *at, const struct caller_link *link,
                               enum frame_method method)
{
    struct site *caller = link->caller.site, *callee = at->frame.site;
    follow(at, link, method);
    if (link->site_varies || caller->call != CALL_DIRECT)
        return;
    struct call_found found = evidence_calls_without_jumps(at->query.evidence, caller, callee);
    if (found.reach == REACH_YES && found.site != caller)
        VECTOR_LAST(&at->trace->frames).site = evidence_function_site(caller);
}

static bool follow_slot(struct continuation *at, const struct frame_slot *slot,
                        const struct function_history *function)
{
    /* Other registers in a recursion mean that it was started by another call. */
    bool contradicts = at->saves_registers && at->has_saved_hash && !registers_fit(at, slot);
    bool recurses = slot->link.caller.site->function == at->frame.site->function &&
                    is_recursive(function) && !contradicts;
    enum attestation attestation = recurses ? WELL_ATTESTED : attestation_of(at, slot, function);
    if (attestation == UNATTESTED)
        return false;
    /* Weak evidence is wrong about rare paths. It pays for the frames near the root that were seen
     * once as the program started, and that most samples need. */
    if (attestation == WEAKLY_ATTESTED &&
        (!is_common(at, function) || bridger_doubts(at->bridger, &at->query, &slot->link.caller)))
        return false;
    if (attestation == WEAKLY_ATTESTED ||
        (!recurses && function->has_many_callers && slot->link.calls < CERTAIN_CALLS))
        mark_tentative(at);
    /* A recursion hands its registers on, so those of another sample's frames are no match. */
    bool keeps_hash = registers_fit(at, slot) || (at->saves_registers && !recurses);
    (slot->link.calls < CERTAIN_CALLS ? follow_to_function : follow)(at, &slot->link,
                                                                     METHOD_BRIDGED);
    at->has_saved_hash &= keeps_hash;
    at->hash_is_borrowed |= slot->link.calls < CERTAIN_CALLS;
    return true;
}

static bool follow_sibling(struct continuation *at, const struct function_history *function)
{
    const struct sibling_slot *slot = function->page_offsets <= MAX_PAGE_OFFSETS
                                          ? caller_index_sibling(at->query.index, &at->frame)
                                          : NULL;
    if (!slot || slot->link.disputed || (slot->stacks < ENOUGH_CALLS && function->has_many_callers))
        return false;
    struct caller_link link = slot->link;
    link.caller.cfa += link.caller.cfa ? at->frame.cfa : 0;
    link.saved_hash_varies = true;
    mark_tentative(at);
    follow(at, &link, METHOD_BRIDGED);
    return true;
}

/* Repeats a recursive frame up to the next slot of its function. The stretch is no longer than the
 * recursion that samples show, and is far shorter than the distance between its other callers. */
static bool follow_recursion(struct continuation *at, const struct function_history *function)
{
    size_t count = at->trace->frames.count;
    const struct trace_frame *last = &VECTOR_LAST(&at->trace->frames);
    uint64_t size = at->frame.cfa - last->sp;
    if (!is_recursive(function))
        return false;
    at->times = (struct range){0}; /* This depends on more than a step's inputs. */
    if (count < 3 || last[-1].site != last->site || last[-2].site != last->site ||
        last->sp - last[-1].sp != size)
        return false;
    uint64_t others = function->slots - function->recursive_slots; /* One starts the recursion. */
    uint64_t limit = function->recursive_slots / (others > 1 ? 8 * (others - 1) : 1);
    limit = min_u64(min_u64(limit, MAX_FILLED_FRAMES), TRACE_LIMIT - count);
    struct known_frame frame = {.site = at->frame.site, .cfa = at->frame.cfa};
    for (uint64_t added = 1; added <= limit; added++) {
        frame.cfa += size;
        if (!caller_index_slot(at->query.index, &frame))
            continue;
        mark_tentative(at);
        for (; added; added--)
            add_caller(at, &(struct known_frame){.cfa = at->frame.cfa + size}, frame.site,
                       METHOD_BRIDGED);
        return true;
    }
    return false;
}

static bool follow_bridge(struct continuation *at, bool has_slot)
{
    uint64_t size = at->frame.cfa - VECTOR_LAST(&at->trace->frames).sp;
    bool is_large = !has_slot && size >= max_u64(at->facts->dump_room / 2, MIN_LARGE_FRAME);
    struct bridge bridge = bridger_find(at->bridger, &at->query, is_large);
    if (!bridge.count)
        return false;
    /* A recursion puts its function and its other callers at the same addresses by turns, so the
     * one that a sample showed there need not be this sample's. */
    struct site *site = at->frame.site;
    if (!bridger_is_common(at->bridger, &at->frame) ||
        (is_large &&
         evidence_calls_without_jumps(at->query.evidence, site, site).reach == REACH_YES))
        mark_tentative(at);
    for (unsigned i = 0; i < bridge.count; i++)
        add_caller(at, &bridge.callers[i], bridge.callers[i].site, METHOD_BRIDGED);
    return true;
}

bool add_next_caller(struct continuation *at)
{
    struct caller_index *index = at->query.index;
    const struct caller_link *call =
        at->has_saved_hash ? caller_index_call(index, &at->frame) : NULL;
    call = call && !call->disputed ? call : NULL;
    if (call && at->saves_registers && !at->hash_is_borrowed) {
        follow(at, call, METHOD_STITCHED);
        return true;
    }
    const struct frame_slot *slot = caller_index_slot(index, &at->frame);
    if (slot && slot->link.disputed)
        return false;
    if (call && at->saves_registers) {
        follow_to_function(at, call, METHOD_STITCHED);
        return true;
    }
    struct function_history function = caller_index_function(index, at->frame.site);
    /* Registers that the code does not save may match by chance. */
    if (call && (!function.has_many_callers || is_common(at, &function))) {
        mark_tentative(at);
        follow(at, call, METHOD_STITCHED);
        return true;
    }
    return (slot ? follow_slot(at, slot, &function)
                 : follow_recursion(at, &function) || follow_sibling(at, &function)) ||
           follow_bridge(at, slot);
}
