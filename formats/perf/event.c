#include "formats/perf/event.h"

#include <inttypes.h>

#include "base/cursor.h"
#include "base/text.h"

enum perf_call_graph perf_event_call_graph(const struct perf_event *event)
{
    const struct perf_attr *attr = &event->attr;
    if ((attr->sample_type & PERF_SAMPLE_REGS_USER) && (attr->sample_type & PERF_SAMPLE_STACK_USER))
        return PERF_CALL_GRAPH_DWARF;
    if ((attr->sample_type & PERF_SAMPLE_BRANCH_STACK) &&
        (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
        return PERF_CALL_GRAPH_LBR;
    if ((attr->sample_type & PERF_SAMPLE_CALLCHAIN) ||
        (event->is_off_cpu && (attr->sample_type & PERF_SAMPLE_RAW)))
        return PERF_CALL_GRAPH_FP;
    return PERF_CALL_GRAPH_NONE;
}

const char *perf_call_graph_name(enum perf_call_graph call_graph)
{
    static const char *const names[] = {"none", "fp", "dwarf", "lbr"};
    return names[call_graph];
}

/* The flags are a C bit field, which a big-endian compiler fills from the top. */
static unsigned attr_bits(uint64_t flags, bool big_endian, unsigned first, unsigned width)
{
    return flags >> (big_endian ? 64 - first - width : first) & ((1U << width) - 1);
}

static void decode_flags(struct perf_attr *attr, uint64_t flags, bool big_endian)
{
#define FLAG(name) attr_bits(flags, big_endian, PERF_ATTR_##name, 1)
    attr->precise_ip = attr_bits(flags, big_endian, PERF_ATTR_PRECISE_IP, 2);
    attr->inherit = FLAG(INHERIT);
    attr->exclude_user = FLAG(EXCLUDE_USER);
    attr->exclude_kernel = FLAG(EXCLUDE_KERNEL);
    attr->freq = FLAG(FREQ);
    attr->sample_id_all = FLAG(SAMPLE_ID_ALL);
    attr->exclude_callchain_user = FLAG(EXCLUDE_CALLCHAIN_USER);
    attr->use_clockid = FLAG(USE_CLOCKID);
    attr->context_switch = FLAG(CONTEXT_SWITCH);
    attr->defer_callchain = FLAG(DEFER_CALLCHAIN);
#undef FLAG
}

size_t perf_attr_size(struct bytes bytes, bool big_endian)
{
    struct cursor cursor = cursor_over(bytes, big_endian);
    cursor_skip(&cursor, sizeof(uint32_t));
    return max_u64(cursor_u32(&cursor), PERF_ATTR_SIZE_MIN);
}

struct perf_attr perf_attr_decode(struct bytes bytes, bool big_endian)
{
    bytes.size = min_u64(bytes.size, perf_attr_size(bytes, big_endian));
    struct cursor cursor = cursor_over(bytes, big_endian);
    struct perf_attr attr = {.type = cursor_u32(&cursor)};
    cursor_skip(&cursor, 4); /* size */
    attr.config = cursor_u64(&cursor);
    attr.sample_period = cursor_u64(&cursor);
    attr.sample_type = cursor_u64(&cursor);
    attr.read_format = cursor_u64(&cursor);
    decode_flags(&attr, cursor_u64(&cursor), big_endian);
    cursor_skip(&cursor, 4 + 4 + 8 + 8); /* wakeup_events, bp_type, config1, config2 */
    attr.branch_sample_type = cursor_u64(&cursor);
    attr.sample_regs_user = cursor_u64(&cursor);
    attr.sample_stack_user = cursor_u32(&cursor);
    attr.clockid = (int32_t)cursor_u32(&cursor);
    attr.sample_regs_intr = cursor_u64(&cursor);
    cursor_skip(&cursor, 4); /* aux_watermark */
    attr.sample_max_stack = cursor_u16(&cursor);
    return attr;
}

static const char *const hardware_names[] = {
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
};

static const char *const software_names[] = {
    "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
    "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
    "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches",
};

static const char *cache_name(uint32_t config, struct arena *arena)
{
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                         "iTLB",      "branch",    "node"};
    static const char *const results[][2] = {
        {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};
    uint32_t cache = config & 0xff, operation = config >> 8 & 0xff, missed = config >> 16;
    if (cache >= COUNT_OF(caches) || operation >= COUNT_OF(results) || missed > 1)
        return NULL;
    return arena_format(arena, "%s-%s", caches[cache], results[operation][missed]);
}

/* The upper half of a generic event's config is the kind of core. */
static const char *generic_name(const struct perf_attr *attr, struct arena *arena)
{
    uint32_t config = attr->config;
    if (attr->type == PERF_TYPE_HARDWARE && config < COUNT_OF(hardware_names))
        return hardware_names[config];
    if (attr->type == PERF_TYPE_SOFTWARE && attr->config < COUNT_OF(software_names))
        return software_names[config];
    if (attr->type == PERF_TYPE_HW_CACHE)
        return cache_name(config, arena);
    if (attr->type == PERF_TYPE_RAW)
        return arena_format(arena, "r%" PRIx64, attr->config);
    if (attr->type == PERF_TYPE_TRACEPOINT)
        return arena_format(arena, "tracepoint-%" PRIu64, attr->config);
    return attr->type == PERF_TYPE_BREAKPOINT ? "breakpoint" : NULL;
}

const char *perf_name_from_attr(const struct perf_attr *attr, struct arena *arena)
{
    const char *name = generic_name(attr, arena);
    if (!name)
        name =
            arena_format(arena, "pmu%" PRIu32 "/config=0x%" PRIx64 "/", attr->type, attr->config);
    const char *side = attr->exclude_kernel == attr->exclude_user ? ""
                       : attr->exclude_kernel                     ? "u"
                                                                  : "k";
    if (!*side && !attr->precise_ip)
        return name;
    return arena_format(arena, "%s:%s%.*s", name, side, attr->precise_ip, "ppp");
}

static bool is_on_one_kind_of_core(const struct perf_event *event)
{
    static const char *const kinds[] = {"cpu_core/", "cpu_atom/", "cpu_lowpower/", "armv7_",
                                        "armv8_",    "armv9_",    "apple_"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (text_starts_with(event->name, kinds[i]))
            return true;
    }
    return (event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE) &&
           event->attr.config >> 32;
}

const char *perf_event_family(const struct perf_event *event, struct arena *arena)
{
    const char *open = strchr(event->name, '/'), *close = strrchr(event->name, '/');
    if (!open || close <= open + 1 || !is_on_one_kind_of_core(event))
        return event->name;
    const char *modifiers = close + 1 + (close[1] == ':');
    return arena_format(arena, "%.*s%s%s", (int)(close - open - 1), open + 1, *modifiers ? ":" : "",
                        modifiers);
}
