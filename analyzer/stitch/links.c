#include "analyzer/stitch/links.h"

#include "analyzer/stitch/cache.h"

enum {
    CALL_SETS = 1 << 10,
    PLACE_SETS = 1 << 11,
    LEVEL_SETS = 1 << 9,
    RECENT_STACKS = 16,
    /* How many samples may pass over the outer frames that they share with the one before. */
    RELEARN_INTERVAL = 16,
};

struct recent_stack {
    uint32_t lineage, age;
    struct trace trace;
};

struct links {
    uint64_t now; /* Counts samples. */
    struct recent_stack recent[RECENT_STACKS];
    CACHE(struct link, CALL_SETS) calls;
    CACHE(struct place, PLACE_SETS) places;
    CACHE(struct level, LEVEL_SETS) levels;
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

uint64_t place_key(uint32_t lineage, const struct known_frame *frame)
{
    return hash_combine((uint64_t)lineage << 32 | frame->site->function, frame->cfa);
}

static inline uint64_t call_key(uint64_t place, const struct known_frame *frame)
{
    return hash_combine(place + frame->site->address, frame->contents);
}

static inline void confirm(struct link *link, const struct known_frame *caller, uint64_t time)
{
    struct known_frame *first = &link->caller;
    link->last_time = time;
    link->contents_vary |= first->contents != caller->contents;
    if (LIKELY(first->site == caller->site && first->cfa == caller->cfa))
        return;
    link->site_varies |= first->site != caller->site;
    link->disputed |= first->site->function != caller->site->function ||
                      (first->cfa && caller->cfa && first->cfa != caller->cfa);
    if (!first->cfa && !first->is_last)
        first->cfa = caller->cfa;
}

static void learn_level(struct links *links, const struct sample_facts *facts, uint64_t sp,
                        const struct known_frame *frame)
{
    uint64_t key = hash_combine(facts->lineage.id, sp);
    struct level *level = CACHE_FIND(&links->levels, key, links->now);
    if (!level) {
        level = CACHE_CLAIM(&links->levels, key, links->now);
        level->count = level->next = 0;
    }
    for (unsigned i = 0; i < level->count; i++)
        if (level->frames[i].site->function == frame->site->function &&
            level->frames[i].cfa == frame->cfa)
            return;
    level->frames[level->next] = *frame;
    level->first_times[level->next] = facts->time;
    level->next = (level->next + 1) % LEVEL_FRAMES;
    level->count += level->count < LEVEL_FRAMES;
}

static inline void learn_link(struct links *links, const struct sample_facts *facts, uint64_t sp,
                              const struct known_frame *frame, const struct known_frame *caller)
{
    uint64_t key = place_key(facts->lineage.id, frame);
    struct link *call = NULL;
    if (frame->site->role == SITE_RETURN) {
        uint64_t exact = call_key(key, frame);
        call = CACHE_FIND(&links->calls, exact, links->now);
        if (call)
            confirm(call, caller, facts->time);
        else
            *CACHE_CLAIM(&links->calls, exact, links->now) =
                (struct link){*caller, facts->time, facts->time};
    }
    struct place *place = CACHE_FIND(&links->places, key, links->now);
    if (!place) {
        *CACHE_CLAIM(&links->places, key, links->now) =
            (struct place){{*caller, facts->time, facts->time}, frame->contents, .calls = 1};
        learn_level(links, facts, sp, frame);
        return;
    }
    confirm(&place->link, caller, facts->time);
    place->varying |= place->contents ^ frame->contents;
    place->calls += !call && place->calls < UINT32_MAX;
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

const struct link *links_call(struct links *links, const struct lineage *lineage,
                              const struct known_frame *frame)
{
    const struct link *link =
        CACHE_FIND(&links->calls, call_key(place_key(lineage->id, frame), frame), links->now);
    if (link || !lineage->parent)
        return link;
    link =
        CACHE_FIND(&links->calls, call_key(place_key(lineage->parent, frame), frame), links->now);
    return link && link->first_time <= lineage->forked_at ? link : NULL;
}

const struct place *links_place(struct links *links, const struct lineage *lineage,
                                const struct known_frame *frame)
{
    const struct place *place =
        CACHE_FIND(&links->places, place_key(lineage->id, frame), links->now);
    if (place || !lineage->parent)
        return place;
    place = CACHE_FIND(&links->places, place_key(lineage->parent, frame), links->now);
    return place && place->link.first_time <= lineage->forked_at ? place : NULL;
}

static unsigned copy_level(struct links *links, uint32_t lineage, uint64_t sp, uint64_t until,
                           struct known_frame *frames)
{
    const struct level *level = CACHE_FIND(&links->levels, hash_combine(lineage, sp), links->now);
    unsigned count = 0;
    for (unsigned i = 0; level && i < level->count; i++)
        if (level->first_times[i] <= until)
            frames[count++] = level->frames[i];
    return count;
}

unsigned links_level(struct links *links, const struct lineage *lineage, uint64_t sp,
                     struct known_frame frames[2 * LEVEL_FRAMES])
{
    unsigned count = copy_level(links, lineage->id, sp, UINT64_MAX, frames);
    if (lineage->parent)
        count += copy_level(links, lineage->parent, sp, lineage->forked_at, frames + count);
    return count;
}
