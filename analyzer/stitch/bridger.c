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

void bridger_init(struct bridger *bridger)
{
    *bridger = (struct bridger){.demands = CACHE_OF(struct demand, MAX_DEMANDS)};
}

void bridger_free(struct bridger *bridger)
{
    cache_free(&bridger->demands);
}

static struct demand *demand_for(struct bridger *bridger, const struct known_frame *frame)
{
    struct demand *demand = cache_find(&bridger->demands, slot_key(frame), ++bridger->now);
    if (!demand) {
        demand = cache_claim(&bridger->demands, slot_key(frame), bridger->now);
        *demand = (struct demand){.first_sample = bridger->samples};
    }
    return demand;
}

void bridger_expect(struct bridger *bridger, const struct known_frame *frame)
{
    bridger->cut_samples++;
    demand_for(bridger, frame)->expected++;
}

static bool is_common(const struct bridger *bridger, const struct demand *demand, uint64_t samples)
{
    uint64_t window =
        max_u64(bridger->samples - demand->first_sample, min_u64(bridger->samples, MIN_WINDOW));
    return samples >= MIN_SAMPLES &&
           (samples * MIN_SHARE >= window || bridger->cut_samples * MOSTLY_CUT >= bridger->samples);
}

bool bridger_is_common(struct bridger *bridger, const struct known_frame *frame)
{
    const struct demand *demand = demand_for(bridger, frame);
    return is_common(bridger, demand, max_u64(demand->expected, demand->asked + 1ULL));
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
static bool deserves_search(struct bridger *bridger, struct demand *demand)
{
    uint64_t samples = max_u64(demand->expected, demand->asked);
    if (!has_budget(bridger) || samples < 2ULL * demand->searched_at)
        return false;
    if (!is_common(bridger, demand, samples)) {
        if (!bridger->spare_searches)
            return false;
        bridger->spare_searches--;
    }
    demand->searched_at = samples;
    return true;
}

static bool has_rival(struct bridger *bridger, struct demand *demand, struct bridge_query *query,
                      const struct known_frame *caller, bool with_twins)
{
    if (demand->checked != caller->site) {
        demand->checked = caller->site;
        demand->has_rival =
            caller_has_rival(query, caller) || (with_twins && caller_has_twin(query, caller));
        charge(bridger, query);
    }
    return demand->has_rival;
}

bool bridger_doubts(struct bridger *bridger, struct bridge_query *query,
                    const struct known_frame *caller)
{
    struct demand *demand = demand_for(bridger, query->frame);
    return (demand->checked != caller->site && !has_budget(bridger)) ||
           has_rival(bridger, demand, query, caller, true);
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

struct bridge bridger_find(struct bridger *bridger, struct bridge_query *query, bool is_large)
{
    struct demand *demand = demand_for(bridger, query->frame);
    demand->asked += demand->asked < UINT32_MAX;
    struct bridge bridge = is_large ? large_frame_sampled_caller(query) : (struct bridge){0};
    if (!bridge.count && !demand->found.count && deserves_search(bridger, demand)) {
        demand->found = search(query, is_large);
        bridger->spare_searches += demand->found.count ? SEARCHES_EARNED : 0;
        charge(bridger, query);
    }
    if (!bridge.count)
        bridge = demand->found;
    return bridge.count == 1 && has_rival(bridger, demand, query, &bridge.callers[0], false)
               ? (struct bridge){0}
               : bridge;
}
