#include "analyzer/stitch/caller_index.h"

#include "analyzer/objects/object.h"
#include "analyzer/unwind/unwind_info.h"
#include "base/text.h"

enum {
    /* At these limits the tables take 3 MB. Larger ones complete no more stacks of a compiler,
     * and are slower, since they leave the processor's cache. */
    MAX_CALLS = 1 << 13,
    MAX_SLOTS = 1 << 14,
    MAX_FUNCTIONS = 1 << 15,
    MAX_STACK_POINTERS = 1 << 11,
    MAX_SIBLING_SLOTS = 1 << 12,
    MAX_THREADS = 1 << 12,
    MAX_OBJECTS = 64,
    /* clone() and start_thread() lie above a thread's function, and three frames above main(). */
    MAX_START_FRAMES = 3,
    /* Outer frames that a trace shares with the thread's last one are not indexed again, except in
     * every so many samples, which keeps their entries from being evicted. */
    REFRESH_INTERVAL = 16,
};

/* The functions that were seen with one stack pointer. */
struct frames_at_sp {
    struct known_frame frames[MAX_FRAMES_AT_SP];
    uint64_t first_times[MAX_FRAMES_AT_SP];
    unsigned count, next;
};

void caller_index_init(struct caller_index *index)
{
    *index = (struct caller_index){
        .calls = CACHE_OF(struct caller_link, MAX_CALLS),
        .slots = CACHE_OF(struct frame_slot, MAX_SLOTS),
        .siblings = CACHE_OF(struct sibling_slot, MAX_SIBLING_SLOTS),
        .roots = CACHE_OF(struct thread_root, MAX_THREADS),
        .functions = CACHE_OF(struct function_history, MAX_FUNCTIONS),
        .by_sp = CACHE_OF(struct frames_at_sp, MAX_STACK_POINTERS),
    };
}

void caller_index_free(struct caller_index *index)
{
    for (size_t i = 0; i < RECENT_THREADS; i++)
        trace_free(&index->recent[i].trace);
    cache_free(&index->calls);
    cache_free(&index->slots);
    cache_free(&index->functions);
    cache_free(&index->by_sp);
    cache_free(&index->siblings);
    cache_free(&index->roots);
    VECTOR_FREE(&index->objects);
}

size_t caller_index_bytes(const struct caller_index *index)
{
    return sizeof *index + cache_bytes(&index->calls) + cache_bytes(&index->slots) +
           cache_bytes(&index->functions) + cache_bytes(&index->by_sp) +
           cache_bytes(&index->siblings) + cache_bytes(&index->roots);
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

static void add_object(struct caller_index *index, struct unwind_info *info)
{
    VECTOR_EACH (known, &index->objects)
        if (*known == info)
            return;
    if (index->objects.count < MAX_OBJECTS)
        VECTOR_PUSH(&index->objects, info);
}

static void add_frame_at(struct caller_index *index, uint64_t time, uint64_t sp,
                         const struct known_frame *frame)
{
    uint64_t key = hash_u64(sp);
    struct frames_at_sp *seen = cache_find(&index->by_sp, key, index->samples);
    if (!seen) {
        seen = cache_claim(&index->by_sp, key, index->samples);
        seen->count = seen->next = 0;
    }
    for (unsigned i = 0; i < seen->count; i++)
        if (seen->frames[i].site->function == frame->site->function &&
            seen->frames[i].cfa == frame->cfa)
            return;
    seen->frames[seen->next] = *frame;
    seen->first_times[seen->next] = time;
    seen->next = (seen->next + 1) % MAX_FRAMES_AT_SP;
    seen->count += seen->count < MAX_FRAMES_AT_SP;
}

static struct function_history *add_caller_of_function(struct caller_index *index,
                                                       const struct site *site,
                                                       const struct site *caller)
{
    uint64_t key = hash_u64(site->function);
    struct function_history *function = cache_find(&index->functions, key, index->samples);
    if (!function) {
        function = cache_claim(&index->functions, key, index->samples);
        *function = (struct function_history){.caller = caller->function};
        add_object(index, site->info);
    }
    function->has_many_callers |= function->caller != caller->function;
    return function;
}

static uint64_t sibling_key(const struct known_frame *frame)
{
    return hash_combine(frame->site->function, frame->cfa % STACK_PAGE);
}

static void add_sibling(struct caller_index *index, struct function_history *function,
                        const struct known_frame *frame, struct known_frame caller)
{
    if (function->page_offsets > MAX_PAGE_OFFSETS)
        return;
    caller.cfa = caller.cfa ? caller.cfa - frame->cfa : 0;
    struct sibling_slot *slot = cache_find(&index->siblings, sibling_key(frame), index->samples);
    if (slot) {
        confirm(&slot->link, &caller, 0);
        slot->stacks++;
        return;
    }
    function->page_offsets++;
    slot = cache_claim(&index->siblings, sibling_key(frame), index->samples);
    *slot = (struct sibling_slot){.link.caller = caller, .stacks = 1};
}

static inline void add_link(struct caller_index *index, uint64_t time, uint64_t sp,
                            const struct known_frame *frame, const struct known_frame *caller)
{
    uint64_t key = slot_key(frame), now = index->samples;
    struct caller_link *call = NULL,
                       link = {.caller = *caller, .first_time = time, .last_time = time};
    if (frame->site->role == SITE_RETURN) {
        uint64_t exact = call_key(key, frame);
        call = cache_find(&index->calls, exact, now);
        if (call)
            confirm(call, caller, time);
        else
            *(struct caller_link *)cache_claim(&index->calls, exact, now) = link;
    }
    struct frame_slot *slot = cache_find(&index->slots, key, now);
    if (!slot) {
        slot = cache_claim(&index->slots, key, now);
        *slot = (struct frame_slot){.link = link, .saved_hash = frame->saved_hash, .calls = 1};
        add_frame_at(index, time, sp, frame);
        struct function_history *function =
            add_caller_of_function(index, frame->site, caller->site);
        function->slots++;
        function->recursive_slots += caller->site->function == frame->site->function;
        add_sibling(index, function, frame, *caller);
        return;
    }
    if (slot->link.disputed)
        return;
    bool varied = slot->link.site_varies;
    confirm(&slot->link, caller, time);
    if (UNLIKELY(slot->link.disputed || slot->link.site_varies != varied)) {
        struct function_history *function =
            add_caller_of_function(index, frame->site, caller->site);
        function->recursive_slots -= slot->link.disputed && function->recursive_slots &&
                                     slot->link.caller.site->function == frame->site->function;
        add_sibling(index, function, frame, *caller);
    }
    slot->varying_lanes |= differing_lanes(slot->saved_hash, frame->saved_hash);
    slot->calls += !call && slot->calls < UINT32_MAX;
}

/* How many of the outermost frames the thread's last sample had too. */
static size_t shared_frames(struct caller_index *index, uint32_t lineage,
                            const struct trace_view *trace)
{
    struct recent_stack *recent = &index->recent[lineage % RECENT_THREADS];
    const struct trace *last = &recent->trace;
    size_t shared = 0, most = min_u64(trace->count, last->frames.count);
    if (recent->lineage != lineage || ++recent->age % REFRESH_INTERVAL == 0)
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

bool info_is_libc(const struct unwind_info *info)
{
    const char *name = info->object->name;
    return text_starts_with(name, "libc.so") || text_starts_with(name, "libc-2.") ||
           text_starts_with(name, "libpthread");
}

static bool is_in_libc(const struct site *site)
{
    return site && info_is_libc(site->info);
}

/* The trunk is the first function outside the C library that the library calls through a pointer.
 * Constructors are called so too, but from less deep than main(). */
static void add_root(struct caller_index *index, uint32_t lineage, const struct trace_view *trace)
{
    struct thread_root *root = cache_find(&index->roots, hash_u64(lineage), index->samples);
    if (!root) {
        root = cache_claim(&index->roots, hash_u64(lineage), index->samples);
        *root = (struct thread_root){0};
    }
    const struct trace_frame *outermost = &trace->frames[trace->count - 1];
    if (outermost->sp > root->top) {
        root->top = outermost->sp;
        root->top_object = outermost->site->info;
        root->is_first = !is_in_libc(outermost->site);
    }
    for (size_t depth = 2; depth <= MAX_START_FRAMES && depth < trace->count; depth++) {
        size_t at = trace->count - 1 - depth;
        struct known_frame frame = known_frame_of(trace, at),
                           caller = known_frame_of(trace, at + 1);
        if (!is_in_libc(caller.site) || !frame.site || !frame.cfa)
            return;
        if (caller.site->call != CALL_INDIRECT || is_in_libc(frame.site))
            continue;
        if (!root->trunk.site || frame.cfa < root->trunk.cfa ||
            (frame.cfa == root->trunk.cfa && trace->frames[at].sp < root->trunk_sp)) {
            root->trunk = frame;
            root->trunk_sp = trace->frames[at].sp;
        }
        if (root->trunk.site && !root->is_first)
            index->worker = *root;
        return;
    }
}

static void add_outermost(struct caller_index *index, const struct sample_facts *facts,
                          const struct trace_view *trace)
{
    struct known_frame frame = known_frame_of(trace, trace->count - 1);
    uint64_t sp = trace->frames[trace->count - 1].sp;
    if (!frame.site || !sp)
        return;
    add_object(index, frame.site->info);
    if (frame.cfa)
        add_frame_at(index, facts->time, sp, &frame);
    if (trace->outcome.end == END_OUTERMOST)
        add_root(index, facts->lineage.id, trace);
}

/* Nearly every lookup misses the processor's cache. Started together, the loads overlap. */
__attribute__((always_inline)) static inline void
prefetch_links(const struct caller_index *index, const struct trace_view *trace, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct known_frame frame = known_frame_of(trace, i);
        if (!frame.site)
            continue;
        uint64_t key = slot_key(&frame);
        cache_prefetch(&index->slots, key);
        cache_prefetch(&index->calls, call_key(key, &frame));
    }
}

void caller_index_add(struct caller_index *index, const struct sample_facts *facts,
                      const struct trace_view *trace)
{
    index->samples++;
    struct trace_view user = *trace;
    for (; user.count && !user.frames->sp; user.count--)
        user.frames++;
    if (!user.count)
        return;
    size_t shared = shared_frames(index, facts->lineage.id, &user);
    if (shared <= MAX_START_FRAMES + 1)
        add_outermost(index, facts, &user);
    size_t links = user.count - max_u64(shared, 1);
    prefetch_links(index, &user, links);
    struct known_frame frame = known_frame_of(&user, 0);
    for (size_t i = 0; i < links; i++) {
        struct known_frame caller = known_frame_of(&user, i + 1);
        if (user.frames[i].sp && frame.cfa && frame.site && caller.site)
            add_link(index, facts->time, user.frames[i].sp, &frame, &caller);
        frame = caller;
    }
}

/* Both kinds of item begin with their link. */
static const void *find_link(struct caller_index *index, bool is_call, uint64_t key)
{
    const struct caller_link *link =
        cache_find(is_call ? &index->calls : &index->slots, key, index->samples);
    struct caller_index *parent = index->parent;
    if (link || !parent)
        return link;
    link = cache_find(is_call ? &parent->calls : &parent->slots, key, parent->samples);
    return link && link->first_time <= index->forked_at ? link : NULL;
}

const struct caller_link *caller_index_call(struct caller_index *index,
                                            const struct known_frame *frame)
{
    return find_link(index, true, call_key(slot_key(frame), frame));
}

const struct frame_slot *caller_index_slot(struct caller_index *index,
                                           const struct known_frame *frame)
{
    return find_link(index, false, slot_key(frame));
}

const struct sibling_slot *caller_index_sibling(struct caller_index *index,
                                                const struct known_frame *frame)
{
    return cache_find(&index->siblings, sibling_key(frame), index->samples);
}

struct function_history caller_index_function(struct caller_index *index, const struct site *site)
{
    const struct function_history *function =
        cache_find(&index->functions, hash_u64(site->function), index->samples);
    struct caller_index *parent = index->parent;
    if (!function && parent)
        function = cache_find(&parent->functions, hash_u64(site->function), parent->samples);
    return function ? *function : (struct function_history){.has_many_callers = true};
}

static unsigned copy_frames_at(struct caller_index *index, uint64_t sp, uint64_t until,
                               struct known_frame *frames)
{
    const struct frames_at_sp *seen = cache_find(&index->by_sp, hash_u64(sp), index->samples);
    unsigned count = 0;
    for (unsigned i = 0; seen && i < seen->count; i++)
        if (seen->first_times[i] <= until)
            frames[count++] = seen->frames[i];
    return count;
}

unsigned caller_index_frames_at(struct caller_index *index, uint64_t sp,
                                struct known_frame frames[2 * MAX_FRAMES_AT_SP])
{
    unsigned count = copy_frames_at(index, sp, UINT64_MAX, frames);
    if (index->parent)
        count += copy_frames_at(index->parent, sp, index->forked_at, frames + count);
    return count;
}

struct thread_root caller_index_root(struct caller_index *index, uint32_t lineage)
{
    const struct thread_root *root = cache_find(&index->roots, hash_u64(lineage), index->samples);
    return root ? *root : (struct thread_root){0};
}
