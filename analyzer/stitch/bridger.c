#include "analyzer/stitch/bridger.h"

#include "analyzer/stitch/gap_search.h"
#include "analyzer/stitch/large_frame.h"
#include "analyzer/stitch/program_start.h"
#include "analyzer/stitch/trunk.h"

enum {
    MAX_DEMANDS = 1 << 11,
    /* A frame is common if it stops so many samples, and one in so many. The first search in an
     * object indexes all its code, which a rarer frame is not worth. The share is of the samples
     * since the frame first stopped one, but of no fewer than the stitcher sees at once. */
    MIN_SAMPLES = 4,
    MIN_SHARE = 256,
    MIN_WINDOW = 8192,
    /* Where one sample in so many is cut, the share does not count. */
    MOSTLY_CUT = 4,
    /* A search that succeeds shows that searching pays in this process, and allows so many for
     * frames that are rarer. */
    SEARCHES_EARNED = 8,
    /* In call sites that are looked at, each of which takes one or two microseconds. */
    WORK_AT_START = 32768,
    SAMPLES_PER_WORK = 4,
};

/* What is known about one slot whose caller was asked for. */
struct demand {
    uint64_t first_sample;
    uint32_t expected, asked; /* Samples whose dump ends in it, and those that it has stopped. */
    uint32_t searched_at;     /* The larger of the two at the last search. */
    bool has_rival;
    struct site *checked; /* The caller that `has_rival` is about. */
    struct bridge found;
};

/* One call of bridger_find(), and what its answer rested on. */
struct bridge_request {
    uint64_t slot;
    bool was_common, was_found, wants_search;
};

void bridger_init(struct bridger *bridger)
{
    *bridger = (struct bridger){.demands = CACHE_OF(struct demand, MAX_DEMANDS)};
}

void bridger_free(struct bridger *bridger)
{
    cache_free(&bridger->demands);
}

static struct demand *demand_for(struct bridger *bridger, uint64_t slot)
{
    struct demand *demand = cache_find(&bridger->demands, slot, ++bridger->now);
    if (!demand) {
        demand = cache_claim(&bridger->demands, slot, bridger->now);
        *demand = (struct demand){.first_sample = bridger->samples};
    }
    return demand;
}

static const struct demand *peek_demand(const struct bridger *bridger, uint64_t slot)
{
    static const struct demand none;
    return cache_find(&bridger->demands, slot, bridger->now) ?: &none;
}

/* The samples that want the slot's caller, with one that is about to ask. */
static uint64_t samples_asking(const struct demand *demand)
{
    return max_u64(demand->expected, demand->asked + 1ULL);
}

void bridger_expect(struct bridger *bridger, const struct known_frame *frame)
{
    bridger->cut_samples++;
    demand_for(bridger, slot_key(frame))->expected++;
}

static bool is_common(const struct bridger *bridger, const struct demand *demand)
{
    uint64_t samples = samples_asking(demand);
    uint64_t window =
        max_u64(bridger->samples - demand->first_sample, min_u64(bridger->samples, MIN_WINDOW));
    return samples >= MIN_SAMPLES &&
           (samples * MIN_SHARE >= window || bridger->cut_samples * MOSTLY_CUT >= bridger->samples);
}

bool bridger_is_common(const struct bridger *bridger, const struct known_frame *frame)
{
    return is_common(bridger, peek_demand(bridger, slot_key(frame)));
}

static bool has_budget(const struct bridger *bridger)
{
    return bridger->work < WORK_AT_START + bridger->samples / SAMPLES_PER_WORK;
}

static void charge(struct bridger *bridger, struct bridge_query *query)
{
    bridger->work += query->work + 1;
    query->work = 0;
}

/* A search that failed is made again when twice as many samples have asked, since the samples in
 * between may show what it lacked. */
static bool deserves_search(const struct bridger *bridger, const struct demand *demand)
{
    return !demand->found.count && has_budget(bridger) &&
           samples_asking(demand) >= 2ULL * demand->searched_at &&
           (bridger->spare_searches || is_common(bridger, demand));
}

static bool has_rival(struct bridger *bridger, struct bridge_query *query,
                      const struct known_frame *caller, bool with_twins)
{
    const struct demand *known = peek_demand(bridger, slot_key(query->frame));
    if (known->checked == caller->site)
        return known->has_rival;
    if (with_twins && !has_budget(bridger))
        return true;
    if (query->log)
        return query->log->needs_search = true;
    struct demand *demand = demand_for(bridger, slot_key(query->frame));
    demand->checked = caller->site;
    demand->has_rival =
        caller_has_rival(query, caller) || (with_twins && caller_has_twin(query, caller));
    charge(bridger, query);
    return demand->has_rival;
}

bool bridger_doubts(struct bridger *bridger, struct bridge_query *query,
                    const struct known_frame *caller)
{
    return has_rival(bridger, query, caller, true);
}

static struct bridge search(struct bridge_query *query, bool is_large)
{
    struct bridge bridge = callers_of_main(query, query->frame);
    if (bridge.count)
        return !query->thread.top || bridge_ends_at_top(query, &bridge) ? bridge
                                                                        : (struct bridge){0};
    if (is_large)
        bridge = large_frame_search(query);
    if (!bridge.count)
        bridge = gap_search(query);
    return bridge.count ? bridge : trunk_search(query);
}

static void count_request(struct demand *demand)
{
    demand->asked += demand->asked < UINT32_MAX;
}

/* These two give the bridge that a search has found. */
static struct bridge log_request(const struct bridger *bridger, const struct bridge_query *query,
                                 bool wants_search)
{
    uint64_t slot = slot_key(query->frame);
    const struct demand *demand = peek_demand(bridger, slot);
    VECTOR_PUSH(&query->log->requests,
                (struct bridge_request){.slot = slot,
                                        .was_common = is_common(bridger, demand),
                                        .was_found = demand->found.count,
                                        .wants_search = wants_search});
    return demand->found;
}

static struct bridge serve_request(struct bridger *bridger, struct bridge_query *query,
                                   bool wants_search, bool is_large)
{
    struct demand *demand = demand_for(bridger, slot_key(query->frame));
    if (wants_search && deserves_search(bridger, demand)) {
        bridger->spare_searches -= !is_common(bridger, demand);
        demand->searched_at = min_u64(samples_asking(demand), UINT32_MAX);
        demand->found = search(query, is_large);
        bridger->spare_searches += demand->found.count ? SEARCHES_EARNED : 0;
        charge(bridger, query);
    }
    count_request(demand);
    return demand->found;
}

struct bridge bridger_find(struct bridger *bridger, struct bridge_query *query, bool is_large)
{
    struct bridge sampled = is_large ? large_frame_sampled_caller(query) : (struct bridge){0};
    struct bridge found = query->log ? log_request(bridger, query, !sampled.count)
                                     : serve_request(bridger, query, !sampled.count, is_large);
    struct bridge bridge = sampled.count ? sampled : found;
    return bridge.count == 1 && has_rival(bridger, query, &bridge.callers[0], false)
               ? (struct bridge){0}
               : bridge;
}

void bridger_log_repeat(struct bridger_log *log, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        VECTOR_PUSH(&log->requests, log->requests.items[i]);
}

bool bridger_confirm(struct bridger *bridger, const struct bridger_log *log, size_t first,
                     size_t count)
{
    for (size_t i = first; i < first + count; i++) {
        const struct bridge_request *request = &log->requests.items[i];
        const struct demand *demand = peek_demand(bridger, request->slot);
        if (request->was_common != is_common(bridger, demand) ||
            request->was_found != (demand->found.count > 0) ||
            (request->wants_search && deserves_search(bridger, demand)))
            return false;
    }
    for (size_t i = first; i < first + count; i++)
        count_request(demand_for(bridger, log->requests.items[i].slot));
    return true;
}
