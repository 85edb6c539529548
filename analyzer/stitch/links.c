#include "analyzer/stitch/links.h"

#include "analyzer/stitch/cache.h"

/* The tables take 1.3 MB together, so that they stay in a core's cache. */
enum {
    CALL_SETS = 1 << 10,
    SLOT_SETS = 1 << 11,
    SP_SETS = 1 << 9,
    RECENT_STACKS = 16, /* Threads whose last trace is kept. */
    /* Outer frames that a trace shares with the thread's last one are not learned again, except in
     * every so many samples, which keeps their entries from being evicted. */
    RELEARN_INTERVAL = 16,
};

struct recent_stack {
    uint32_t lineage, age;
    struct trace trace;
};

struct links {
    uint64_t now; /* Counts samples. */
    struct recent_stack recent[RECENT_STACKS];
    CACHE(struct caller_link, CALL_SETS) calls;
    CACHE(struct frame_slot, SLOT_SETS) slots;
    CACHE(struct frames_at_sp, SP_SETS) by_sp;
};

struct links *links_create(void)
{
    return NEW(struct links);
}

void links_destroy(struct links *links)
{
    for (size_t i = 0; i < RECENT_STACKS; i++)
        trace_free(&links->recent[i].trace);
    free(links);
}

uint64_t links_samples(const struct links *links)
{
    return links->now;
}

uint64_t slot_key(uint32_t lineage, const struct known_frame *frame)
{
    return hash_combine((uint64_t)lineage << 32 | frame->site->function, frame->cfa);
}

static inline uint64_t call_key(uint64_t slot, const struct known_frame *frame)
{
    return hash_combine(slot + frame->site->address, frame->saved_hash);
}

static inline void confirm(struct caller_link *link, const struct known_frame *caller,
                           uint64_t time)
{
    struct known_frame *first = &link->caller;
    link->last_time = time;
    link->saved_hash_varies |= first->saved_hash != caller->saved_hash;
    if (LIKELY(first->site == caller->site && first->cfa == caller->cfa))
        return;
    link->site_varies |= first->site != caller->site;
    link->disputed |= first->site->function != caller->site->function ||
                      (first->cfa && caller->cfa && first->cfa != caller->cfa);
    if (!first->cfa && !first->is_last)
        first->cfa = caller->cfa;
}

static void learn_frame_at(struct links *links, const struct sample_facts *facts, uint64_t sp,
                           const struct known_frame *frame)
{
    uint64_t key = hash_combine(facts->lineage.id, sp);
    struct frames_at_sp *seen = CACHE_FIND(&links->by_sp, key, links->now);
    if (!seen) {
        seen = CACHE_CLAIM(&links->by_sp, key, links->now);
        seen->count = seen->next = 0;
    }
    for (unsigned i = 0; i < seen->count; i++)
        if (seen->frames[i].site->function == frame->site->function &&
            seen->frames[i].cfa == frame->cfa)
            return;
    seen->frames[seen->next] = *frame;
    seen->first_times[seen->next] = facts->time;
    seen->next = (seen->next + 1) % MAX_FRAMES_AT_SP;
    seen->count += seen->count < MAX_FRAMES_AT_SP;
}

static inline void learn_link(struct links *links, const struct sample_facts *facts, uint64_t sp,
                              const struct known_frame *frame, const struct known_frame *caller)
{
    uint64_t key = slot_key(facts->lineage.id, frame);
    struct caller_link *call = NULL;
    if (frame->site->role == SITE_RETURN) {
        uint64_t exact = call_key(key, frame);
        call = CACHE_FIND(&links->calls, exact, links->now);
        if (call)
            confirm(call, caller, facts->time);
        else
            *CACHE_CLAIM(&links->calls, exact, links->now) = (struct caller_link){
                .caller = *caller, .first_time = facts->time, .last_time = facts->time};
    }
    struct frame_slot *slot = CACHE_FIND(&links->slots, key, links->now);
    if (!slot) {
        *CACHE_CLAIM(&links->slots, key, links->now) = (struct frame_slot){
            .link = {.caller = *caller, .first_time = facts->time, .last_time = facts->time},
            .saved_hash = frame->saved_hash,
            .calls = 1};
        learn_frame_at(links, facts, sp, frame);
        return;
    }
    confirm(&slot->link, caller, facts->time);
    slot->varying |= slot->saved_hash ^ frame->saved_hash;
    slot->calls += !call && slot->calls < UINT32_MAX;
}

/* How many of the outermost frames the thread's last sample had too. */
static size_t shared_frames(struct links *links, uint32_t lineage, const struct trace_view *trace)
{
    struct recent_stack *recent = &links->recent[lineage % RECENT_STACKS];
    const struct trace *last = &recent->trace;
    size_t shared = 0, most = min_u64(trace->count, last->frames.count);
    if (recent->lineage != lineage || ++recent->age % RELEARN_INTERVAL == 0)
        most = 0;
    for (; shared < most; shared++) {
        const struct trace_frame *now = &trace->frames[trace->count - 1 - shared];
        const struct trace_frame *then = &last->frames.items[last->frames.count - 1 - shared];
        if (now->site != then->site || now->sp != then->sp || now->saved_hash != then->saved_hash)
            break;
    }
    recent->lineage = lineage;
    trace_copy(&recent->trace, trace);
    return shared;
}

void links_learn(struct links *links, const struct sample_facts *facts,
                 const struct trace_view *trace)
{
    links->now++;
    struct trace_view user = *trace;
    for (; user.count && !user.frames->sp; user.count--)
        user.frames++;
    if (user.count < 2)
        return;
    size_t end = user.count - max_u64(shared_frames(links, facts->lineage.id, &user), 1);
    struct known_frame frame = known_frame_of(&user, 0);
    for (size_t i = 0; i < end; i++) {
        struct known_frame caller = known_frame_of(&user, i + 1);
        if (user.frames[i].sp && frame.cfa && frame.site)
            learn_link(links, facts, user.frames[i].sp, &frame, &caller);
        frame = caller;
    }
}

const struct caller_link *links_call(struct links *links, const struct lineage *lineage,
                                     const struct known_frame *frame)
{
    const struct caller_link *link =
        CACHE_FIND(&links->calls, call_key(slot_key(lineage->id, frame), frame), links->now);
    if (link || !lineage->parent)
        return link;
    link = CACHE_FIND(&links->calls, call_key(slot_key(lineage->parent, frame), frame), links->now);
    return link && link->first_time <= lineage->forked_at ? link : NULL;
}

const struct frame_slot *links_slot(struct links *links, const struct lineage *lineage,
                                    const struct known_frame *frame)
{
    const struct frame_slot *slot =
        CACHE_FIND(&links->slots, slot_key(lineage->id, frame), links->now);
    if (slot || !lineage->parent)
        return slot;
    slot = CACHE_FIND(&links->slots, slot_key(lineage->parent, frame), links->now);
    return slot && slot->link.first_time <= lineage->forked_at ? slot : NULL;
}

static unsigned copy_frames_at(struct links *links, uint32_t lineage, uint64_t sp, uint64_t until,
                               struct known_frame *frames)
{
    const struct frames_at_sp *seen =
        CACHE_FIND(&links->by_sp, hash_combine(lineage, sp), links->now);
    unsigned count = 0;
    for (unsigned i = 0; seen && i < seen->count; i++)
        if (seen->first_times[i] <= until)
            frames[count++] = seen->frames[i];
    return count;
}

unsigned links_frames_at(struct links *links, const struct lineage *lineage, uint64_t sp,
                         struct known_frame frames[2 * MAX_FRAMES_AT_SP])
{
    unsigned count = copy_frames_at(links, lineage->id, sp, UINT64_MAX, frames);
    if (lineage->parent)
        count += copy_frames_at(links, lineage->parent, sp, lineage->forked_at, frames + count);
    return count;
}
