#include "analyzer/stitch/bridge.h"

#include "analyzer/stitch/cache.h"
#include "analyzer/unwind/evidence.h"
#include "analyzer/unwind/unwind_info.h"

enum {
    DEMAND_SETS = 256, /* Large frames are few. */
    /* A slow search is made for a frame that ends at least one in so many samples. */
    MIN_SHARE = 16,
    /* Each size up to this is tried in turn. Most functions have smaller frames. */
    MAX_UNSEEN_FRAME_SIZE = 1024,
    FRAME_ALIGNMENT = 8,
};

struct bridge_candidates {
    struct bridge bridge;
    bool disagree;
};

/* What is known of one large frame. */
struct demand {
    uint64_t first_sample, samples, searched_at;
    struct bridge_candidates found;
    struct site *checked; /* The caller that `has_rival` is about. */
    bool has_rival;
};

struct bridger {
    struct links *links;
    struct evidence evidence;
    uint64_t now, searches;
    CACHE(struct demand, DEMAND_SETS) demands;
};

struct bridger *bridger_create(struct links *links)
{
    struct bridger *bridger = NEW(struct bridger);
    bridger->links = links;
    return bridger;
}

void bridger_destroy(struct bridger *bridger)
{
    evidence_free(&bridger->evidence);
    free(bridger);
}

static struct demand *demand_for(struct bridger *bridger, const struct lineage *lineage,
                                 const struct known_frame *frame)
{
    uint64_t key = slot_key(lineage->id, frame);
    struct demand *demand = CACHE_FIND(&bridger->demands, key, ++bridger->now);
    if (!demand) {
        demand = CACHE_CLAIM(&bridger->demands, key, bridger->now);
        *demand = (struct demand){.first_sample = links_samples(bridger->links)};
    }
    return demand;
}

void bridger_expect(struct bridger *bridger, const struct lineage *lineage,
                    const struct known_frame *frame)
{
    demand_for(bridger, lineage, frame)->samples++;
}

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

/* From the stack pointer up to the caller's. 0 if that is no constant. */
static uint64_t size_by_rule(const struct arch *arch, const struct unwind_rule *rule)
{
    bool is_fixed = rule_is_known(rule) && rule->cfa.kind == VALUE_REGISTER &&
                    rule->cfa.base == arch->sp_slot && rule->cfa.offset > arch->cfa_above_sp;
    return is_fixed ? rule->cfa.offset - arch->cfa_above_sp : 0;
}

static uint64_t frame_size(struct site *call)
{
    return size_by_rule(unwind_info_rule_arch(call->info), site_rule(call));
}

/* The search for a function that no sample shows, between `seen` and `callee`. */
struct bridge_search {
    struct bridger *bridger;
    const struct known_frame *callee;
    struct range callee_function;
    struct known_frame seen;
    uint64_t seen_sp;
    struct site *outer_call;
    struct bridge_candidates candidates;
};

static struct bridge_search search_for(struct bridger *bridger, const struct known_frame *callee)
{
    struct bridge_search search = {.bridger = bridger, .callee = callee};
    unwind_info_function_at(callee->site->info, site_instruction(callee->site),
                            &search.callee_function);
    return search;
}

static void consider_inner_call(void *sink, uint64_t target, uint64_t return_address)
{
    struct bridge_search *search = sink;
    if (!range_contains(search->callee_function, target))
        return;
    struct site *call = site_at(search->seen.site->info, return_address, SITE_RETURN);
    if (frame_size(call) != search->seen_sp - search->callee->cfa)
        return;
    struct bridge bridge = {.callers = {{.site = call, .cfa = search->seen_sp}, search->seen},
                            .count = 2};
    bridge.callers[1].site = search->outer_call;
    propose(&search->candidates, bridge);
}

static bool has_wanted_size(void *context, const struct unwind_rule *rule)
{
    const struct bridge_search *search = context;
    return size_by_rule(unwind_info_arch(search->seen.site->info), rule) ==
           search->seen_sp - search->callee->cfa;
}

static void consider_outer_call(void *sink, uint64_t target, uint64_t return_address)
{
    struct bridge_search *search = sink;
    struct unwind_info *info = search->seen.site->info;
    if (!unwind_info_any_rule(info, target, has_wanted_size, search))
        return;
    search->outer_call = site_at(info, return_address, SITE_RETURN);
    uint64_t size = frame_size(search->outer_call);
    if (!size || size == search->seen.cfa - search->seen_sp)
        code_each_callee(unwind_info_code(info), target, CALLEES_CALLED, consider_inner_call,
                         search);
}

/* Tries the functions that were seen with this stack pointer. */
static void search_under(struct bridge_search *search, const struct lineage *lineage, uint64_t sp)
{
    struct unwind_info *info = search->callee->site->info;
    struct known_frame seen[2 * MAX_FRAMES_AT_SP];
    search->seen_sp = sp;
    for (unsigned i = links_frames_at(search->bridger->links, lineage, sp, seen); i--;) {
        search->seen = seen[i];
        if (seen[i].site->info == info && unwind_info_code(info))
            code_each_callee(unwind_info_code(info), site_instruction(seen[i].site), CALLEES_CALLED,
                             consider_outer_call, search);
    }
}

/* Whether the caller's own caller has another callee that would fit as well. */
static bool has_rival(struct bridger *bridger, const struct lineage *lineage,
                      const struct known_frame *frame, const struct known_frame *caller)
{
    struct bridge_search search = search_for(bridger, frame);
    if (caller->cfa)
        search_under(&search, lineage, caller->cfa);
    const struct bridge *found = &search.candidates.bridge;
    return search.candidates.disagree ||
           (found->count && !evidence_same_function(found->callers[0].site, caller->site));
}

static struct bridge_candidates find_unseen(struct bridger *bridger, const struct lineage *lineage,
                                            const struct known_frame *frame)
{
    struct bridge_search search = search_for(bridger, frame);
    for (unsigned size = FRAME_ALIGNMENT; size <= MAX_UNSEEN_FRAME_SIZE; size += FRAME_ALIGNMENT)
        search_under(&search, lineage, frame->cfa + size);
    return search.candidates;
}

static struct bridge_candidates find_seen(struct bridger *bridger, const struct lineage *lineage,
                                          const struct known_frame *frame, bool follows_jumps)
{
    struct bridge_candidates candidates = {0};
    struct known_frame seen[2 * MAX_FRAMES_AT_SP];
    for (unsigned i = links_frames_at(bridger->links, lineage, frame->cfa, seen); i--;) {
        struct call_found call = (follows_jumps ? evidence_calls : evidence_calls_directly)(
            &bridger->evidence, seen[i].site, frame->site);
        seen[i].site = call.site;
        if (call.reach == REACH_YES)
            propose(&candidates, (struct bridge){.callers = {seen[i]}, .count = 1});
    }
    return candidates;
}

static struct bridge if_agreed(struct bridge_candidates candidates)
{
    return candidates.disagree ? (struct bridge){0} : candidates.bridge;
}

/* Each search doubles the number of samples that the next one needs, so the number of searches
 * grows with the logarithm of the input. */
static bool is_worth_a_search(const struct bridger *bridger, const struct demand *demand)
{
    return demand->samples >= 1ULL << min_u64(bridger->searches, 32) &&
           demand->samples >= 2 * demand->searched_at &&
           demand->samples * MIN_SHARE >= links_samples(bridger->links) - demand->first_sample;
}

struct bridge bridger_find(struct bridger *bridger, const struct lineage *lineage,
                           const struct known_frame *frame)
{
    struct demand *demand = demand_for(bridger, lineage, frame);
    struct bridge_candidates candidates = find_seen(bridger, lineage, frame, false);
    if (!candidates.bridge.count && is_worth_a_search(bridger, demand)) {
        bridger->searches++;
        demand->searched_at = demand->samples;
        demand->found = find_seen(bridger, lineage, frame, true);
        if (!demand->found.bridge.count)
            demand->found = find_unseen(bridger, lineage, frame);
    }
    struct bridge bridge = if_agreed(candidates.bridge.count ? candidates : demand->found);
    if (bridge.count != 1)
        return bridge;
    if (demand->checked != bridge.callers[0].site) {
        demand->checked = bridge.callers[0].site;
        demand->has_rival = has_rival(bridger, lineage, frame, &bridge.callers[0]);
    }
    return demand->has_rival ? (struct bridge){0} : bridge;
}
