#include "analyzer/stitch/caller_index.h"

#include "analyzer/objects/object.h"
#include "analyzer/unwind/unwind_info.h"
#include "base/text.h"

enum {
    /* At these limits the tables take 6 MB. Larger ones complete few more stacks of a compiler,
     * and are slower, since they leave the processor's cache. */
    MAX_CALLS = 1 << 13,
    MAX_SLOTS = 1 << 15,
    MAX_FUNCTIONS = 1 << 15,
    MAX_STACK_POINTERS = 1 << 13,
    MAX_SIBLING_SLOTS = 1 << 12,
    MAX_THREADS = 1 << 12,
    MAX_OBJECTS = 64,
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
        .siblings = CACHE_OF(struct sibling_slot, MAX_SIBLING_SLOTS),
        .roots = CACHE_OF(struct thread_root, MAX_THREADS),
        .functions = CACHE_OF(struct function_history, MAX_FUNCTIONS),
        .by_sp = CACHE_OF(struct frames_at_sp, MAX_STACK_POINTERS),
    };
    for (size_t i = 0; i < INDEX_SHARDS; i++)
        index->shards[i] = (struct index_shard){
            .calls = CACHE_OF(struct caller_link, MAX_CALLS / INDEX_SHARDS),
            .slots = CACHE_OF(struct frame_slot, MAX_SLOTS / INDEX_SHARDS),
        };
}

void caller_index_free(struct caller_index *index)
{
    for (size_t i = 0; i < INDEX_SHARDS; i++) {
        cache_free(&index->shards[i].calls);
        cache_free(&index->shards[i].slots);
    }
    cache_free(&index->functions);
    cache_free(&index->by_sp);
    cache_free(&index->siblings);
    cache_free(&index->roots);
    VECTOR_FREE(&index->objects);
}

size_t caller_index_bytes(const struct caller_index *index)
{
    size_t bytes = sizeof *index + cache_bytes(&index->functions) + cache_bytes(&index->by_sp) +
                   cache_bytes(&index->siblings) + cache_bytes(&index->roots);
    for (size_t i = 0; i < INDEX_SHARDS; i++)
        bytes += cache_bytes(&index->shards[i].calls) + cache_bytes(&index->shards[i].slots);
    return bytes;
}

static inline void confirm(struct caller_link *link, const struct known_frame *caller)
{
    struct known_frame *first = &link->caller;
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

static void add_frame_at(const struct index_moment *at, uint64_t sp,
                         const struct known_frame *frame)
{
    struct caller_index *index = at->index;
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
    seen->first_times[seen->next] = at->time;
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
        confirm(&slot->link, &caller);
        slot->stacks++;
        return;
    }
    function->page_offsets++;
    slot = cache_claim(&index->siblings, sibling_key(frame), index->samples);
    *slot = (struct sibling_slot){.link.caller = caller, .stacks = 1};
}

/* Returns whether it wrote a change. */
static inline bool add_frame(const struct seen_frame *seen, struct index_shard *shard,
                             struct slot_change *change)
{
    uint64_t now = seen->at->sample, time = seen->at->time;
    struct caller_link *call = NULL;
    if (seen->call_key) {
        call = cache_find(&shard->calls, seen->call_key, now);
        if (call)
            confirm(call, &seen->caller);
        else
            *(struct caller_link *)cache_claim(&shard->calls, seen->call_key, now) =
                (struct caller_link){.caller = seen->caller, .first_time = time};
    }
    struct frame_slot *slot = cache_find(&shard->slots, seen->slot_key, now);
    if (!slot) {
        slot = cache_claim(&shard->slots, seen->slot_key, now);
        *slot =
            (struct frame_slot){.link = {.caller = seen->caller, .first_time = time, .calls = 1},
                                .last_time = time,
                                .saved_hash = seen->saved_hash};
        *change = (struct slot_change){.seen = seen, .is_new = true};
        return true;
    }
    if (slot->link.disputed)
        return false;
    bool varied = slot->link.site_varies;
    confirm(&slot->link, &seen->caller);
    slot->last_time = time;
    slot->varying_lanes |= differing_lanes(slot->saved_hash, seen->saved_hash);
    slot->link.calls += !call & (slot->link.calls < UINT32_MAX);
    *change = (struct slot_change){
        .seen = seen, .first_caller = slot->link.disputed ? slot->link.caller.site : NULL};
    return slot->link.disputed | (slot->link.site_varies != varied);
}

size_t caller_index_add_frames(const struct seen_frame *frames, size_t count,
                               struct slot_change *changes)
{
    unsigned number = slot_shard(frames->slot_key);
    for (const struct seen_frame *seen = frames; seen < frames + count; seen++) {
        cache_prefetch_set(&seen->at->index->shards[number].slots, seen->slot_key);
        cache_prefetch_set(&seen->at->index->shards[number].calls, seen->call_key);
    }
    for (const struct seen_frame *seen = frames; seen < frames + count; seen++) {
        cache_prefetch_item(&seen->at->index->shards[number].slots, seen->slot_key);
        cache_prefetch_item(&seen->at->index->shards[number].calls, seen->call_key);
    }
    size_t changed = 0;
    for (const struct seen_frame *seen = frames; seen < frames + count; seen++)
        changed += add_frame(seen, &seen->at->index->shards[number], &changes[changed]);
    return changed;
}

static struct known_frame frame_of(const struct seen_frame *seen)
{
    return (struct known_frame){
        .site = seen->frame->site, .cfa = seen->frame[1].sp, .saved_hash = seen->saved_hash};
}

void caller_index_add_to_functions(const struct slot_change *changes, size_t count)
{
    for (const struct slot_change *change = changes; change < changes + count; change++) {
        const struct seen_frame *seen = change->seen;
        struct caller_index *index = seen->at->index;
        struct known_frame frame = frame_of(seen);
        uint32_t own = frame.site->function;
        struct function_history *function =
            add_caller_of_function(index, frame.site, seen->caller.site);
        function->slots += change->is_new;
        function->recursive_slots += change->is_new && seen->caller.site->function == own;
        function->recursive_slots -= change->first_caller && function->recursive_slots &&
                                     change->first_caller->function == own;
        add_sibling(index, function, &frame, seen->caller);
    }
}

void caller_index_add_to_stack_pointers(const struct slot_change *changes, size_t count)
{
    for (const struct slot_change *change = changes; change < changes + count; change++) {
        struct known_frame frame = frame_of(change->seen);
        if (change->is_new)
            add_frame_at(change->seen->at, change->seen->frame->sp, &frame);
    }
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

void caller_index_add_root(const struct index_moment *at, uint32_t lineage,
                           const struct trace_view *trace)
{
    const struct trace_frame *outermost = &trace->frames[trace->count - 1];
    if (!outermost->site || !outermost->sp)
        return;
    add_object(at->index, outermost->site->info);
    if (trace->outcome.end == END_OUTERMOST)
        add_root(at->index, lineage, trace);
}

void caller_index_add_outermost(const struct index_moment *at, const struct trace_view *trace)
{
    struct known_frame frame = known_frame_of(trace, trace->count - 1);
    uint64_t sp = trace->frames[trace->count - 1].sp;
    /* A function that realigns the stack may keep its CFA beyond the dump. It was there all the
     * same, and so is a rival of the other functions that were. */
    if (frame.site && sp)
        add_frame_at(at, sp, &frame);
}

static inline const void *find_in_shard(const struct caller_index *index, uint64_t slot,
                                        uint64_t call)
{
    const struct index_shard *shard = &index->shards[slot_shard(slot)];
    return call ? cache_find(&shard->calls, call, index->samples)
                : cache_find(&shard->slots, slot, index->samples);
}

/* Both kinds of item begin with their link. Without a call's key, this finds the slot. */
static inline const void *find_link(const struct caller_index *index, uint64_t slot, uint64_t call)
{
    const struct caller_link *link = find_in_shard(index, slot, call);
    if (link || !index->parent)
        return link;
    link = find_in_shard(index->parent, slot, call);
    return link && link->first_time <= index->forked_at ? link : NULL;
}

const struct caller_link *caller_index_call(struct caller_index *index,
                                            const struct known_frame *frame)
{
    uint64_t slot = slot_key(frame);
    return find_link(index, slot, call_key(slot, frame));
}

const struct frame_slot *caller_index_slot(struct caller_index *index,
                                           const struct known_frame *frame)
{
    return find_link(index, slot_key(frame), 0);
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
