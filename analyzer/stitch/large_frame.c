#include "analyzer/stitch/large_frame.h"

#include "analyzer/objects/object.h"
#include "analyzer/unwind/unwind_info.h"

enum {
    /* Each size up to this is tried in turn. Most functions have smaller frames. */
    MAX_UNSAMPLED_FRAME_SIZE = 1024,
    FRAME_ALIGNMENT = 8,
    TWIN_DISTANCE = 8192, /* Bytes of code, which hold some dozen functions. */
    FUNCTION_ALIGNMENT = 16,
};

struct bridge_candidates {
    struct bridge bridge;
    bool disagree;
};

static void propose(struct bridge_candidates *candidates, struct bridge bridge)
{
    for (unsigned i = 0; i < bridge.count; i++)
        site_rule(bridge.callers[i].site);
    if (!candidates->bridge.count) {
        candidates->bridge = bridge;
        return;
    }
    for (unsigned i = 0; i < bridge.count; i++) {
        struct known_frame *held = &candidates->bridge.callers[i];
        candidates->disagree |= !evidence_same_function(held->site, bridge.callers[i].site) ||
                                held->cfa != bridge.callers[i].cfa;
        if (held->site != bridge.callers[i].site)
            held->site = evidence_function_site(held->site);
    }
}

static struct bridge if_agreed(struct bridge_candidates candidates)
{
    return candidates.disagree ? (struct bridge){0} : candidates.bridge;
}

static uint64_t frame_size(struct site *call)
{
    return frame_size_by_rule(unwind_info_rule_arch(call->info), site_rule(call));
}

/* The search for a function that no sample shows, between `seen` and the query's frame. */
struct middle_search {
    struct bridge_query *query;
    struct range callee_function;
    struct known_frame seen;
    uint64_t seen_sp;
    struct site *outer_call;
    struct range excluded; /* The function whose rivals are looked for. */
    struct bridge_candidates candidates;
};

static struct middle_search search_for(struct bridge_query *query)
{
    struct middle_search search = {.query = query};
    const struct site *callee = query->frame->site;
    unwind_info_function_at(callee->info, site_instruction(callee), &search.callee_function);
    return search;
}

static void consider_inner_call(void *sink, uint64_t target, uint64_t return_address)
{
    struct middle_search *search = sink;
    if (!range_contains(search->callee_function, target))
        return;
    search->query->work++;
    struct site *call = site_at(search->seen.site->info, return_address, SITE_RETURN);
    if (frame_size(call) != search->seen_sp - search->query->frame->cfa)
        return;
    struct bridge bridge = {.callers = {{.site = call, .cfa = search->seen_sp}, search->seen},
                            .count = 2};
    bridge.callers[1].site = search->outer_call;
    propose(&search->candidates, bridge);
}

static bool has_wanted_size(void *context, const struct unwind_rule *rule)
{
    const struct middle_search *search = context;
    return frame_size_by_rule(unwind_info_arch(search->seen.site->info), rule) ==
           search->seen_sp - search->query->frame->cfa;
}

struct size_filter {
    const struct arch *arch;
    uint64_t bits;
};

/* Bit 63 is left for saying that the filter has been made. */
static uint64_t size_bit(uint64_t size)
{
    return UINT64_C(1) << size / FRAME_ALIGNMENT % 63;
}

static bool add_size(void *context, const struct unwind_rule *rule)
{
    struct size_filter *filter = context;
    filter->bits |= size_bit(frame_size_by_rule(filter->arch, rule));
    return false;
}

/* The same functions are asked about many sizes, and running their CFI each time is slow. */
static bool can_have_wanted_size(struct middle_search *search, uint64_t function)
{
    struct unwind_info *info = search->seen.site->info;
    union map_value *sizes = map_insert(&search->query->code->frame_sizes,
                                        hash_combine(hash_u64(info->object->index), function));
    if (!sizes->number) {
        struct size_filter filter = {.arch = unwind_info_arch(info), .bits = UINT64_C(1) << 63};
        unwind_info_any_rule(info, function, add_size, &filter);
        sizes->number = filter.bits;
    }
    return sizes->number & size_bit(search->seen_sp - search->query->frame->cfa) &&
           unwind_info_any_rule(info, function, has_wanted_size, search);
}

static void consider_outer_call(void *sink, uint64_t target, uint64_t return_address)
{
    struct middle_search *search = sink;
    struct unwind_info *info = search->seen.site->info;
    if (range_contains(search->excluded, target))
        return;
    search->query->work++;
    if (!can_have_wanted_size(search, target))
        return;
    search->outer_call = site_at(info, return_address, SITE_RETURN);
    uint64_t size = frame_size(search->outer_call);
    if (!size || size == search->seen.cfa - search->seen_sp)
        code_each_callee(unwind_info_code(info), target, CALLEES_CALLED, consider_inner_call,
                         search);
}

/* Tries the functions that were seen with this stack pointer. */
static void search_under(struct middle_search *search, uint64_t sp)
{
    struct unwind_info *info = search->query->frame->site->info;
    struct known_frame seen[2 * MAX_FRAMES_AT_SP];
    search->seen_sp = sp;
    for (unsigned i = caller_index_frames_at(search->query->index, sp, seen); i--;) {
        search->seen = seen[i];
        if (seen[i].site->info == info && unwind_info_code(info))
            code_each_callee(unwind_info_code(info), site_instruction(seen[i].site), CALLEES_CALLED,
                             consider_outer_call, search);
    }
}

bool caller_has_rival(struct bridge_query *query, const struct known_frame *caller)
{
    struct middle_search search = search_for(query);
    if (caller->site->info == query->frame->site->info)
        unwind_info_function_at(caller->site->info, site_instruction(caller->site),
                                &search.excluded);
    if (caller->cfa)
        search_under(&search, caller->cfa);
    return search.candidates.bridge.count;
}

struct twin_search {
    struct site *call;
    bool is_found;
};

static void consider_twin(void *sink, uint64_t target, uint64_t return_address)
{
    struct twin_search *search = sink;
    if (target != search->call->call_target)
        return;
    struct site *other = site_at(search->call->info, return_address, SITE_RETURN);
    search->is_found |= frame_size(other) == frame_size(search->call) && frame_size(other) &&
                        other->function != search->call->function;
}

bool caller_has_twin(struct bridge_query *query, const struct known_frame *caller)
{
    struct twin_search search = {.call = caller->site};
    struct unwind_info *info = caller->site->info;
    if (caller->site->role != SITE_RETURN || caller->site->call != CALL_DIRECT ||
        !unwind_info_code(info))
        return false;
    uint64_t middle = caller->site->address;
    for (uint64_t at = middle - min_u64(middle, TWIN_DISTANCE);
         at < middle + TWIN_DISTANCE && !search.is_found; query->work++) {
        struct range function = {.end = at};
        if (unwind_info_function_at(info, at, &function))
            code_each_callee(unwind_info_code(info), at, CALLEES_CALLED, consider_twin, &search);
        at = max_u64(function.end, at) / FUNCTION_ALIGNMENT * FUNCTION_ALIGNMENT +
             FUNCTION_ALIGNMENT;
    }
    return search.is_found;
}

static struct bridge_candidates find_unsampled(struct bridge_query *query)
{
    struct middle_search search = search_for(query);
    for (unsigned size = FRAME_ALIGNMENT; size <= MAX_UNSAMPLED_FRAME_SIZE; size += FRAME_ALIGNMENT)
        search_under(&search, query->frame->cfa + size);
    return search.candidates;
}

static struct bridge_candidates find_sampled(struct bridge_query *query, bool follows_jumps)
{
    struct bridge_candidates candidates = {0};
    struct known_frame seen[2 * MAX_FRAMES_AT_SP];
    for (unsigned i = caller_index_frames_at(query->index, query->frame->cfa, seen); i--;) {
        struct call_found call = (follows_jumps ? evidence_calls : evidence_calls_without_jumps)(
            query->evidence, seen[i].site, query->frame->site);
        seen[i].site = call.site;
        if (call.reach == REACH_YES)
            propose(&candidates, (struct bridge){.callers = {seen[i]}, .count = 1});
    }
    return candidates;
}

struct bridge large_frame_sampled_caller(struct bridge_query *query)
{
    return if_agreed(find_sampled(query, false));
}

struct bridge large_frame_search(struct bridge_query *query)
{
    struct bridge_candidates candidates = find_sampled(query, true);
    return if_agreed(candidates.bridge.count ? candidates : find_unsampled(query));
}
