/* One recorded event: what was counted, and how its records are laid out. */
#pragma once

#include "base/arena.h"
#include "formats/perf/constants.h"

/* The fields of perf_event_attr that matter here. Those that an old recording lacks are zero. */
struct perf_attr {
    uint32_t type;
    uint64_t config;
    uint64_t sample_period; /* Samples a second if `freq` is set. */
    uint64_t sample_type, read_format, branch_sample_type;
    uint64_t sample_regs_user, sample_regs_intr;
    uint32_t sample_stack_user;
    uint16_t sample_max_stack; /* 0: the kernel's limit, usually 127. */
    uint8_t precise_ip;
    int32_t clockid; /* Holds if `use_clockid` is set. */
    bool freq, inherit, sample_id_all, use_clockid, context_switch;
    bool exclude_user, exclude_kernel;
    bool exclude_callchain_user, defer_callchain;
};

struct perf_event {
    uint32_t index;     /* In the header's list. */
    const char *name;   /* As perf shows it: "cycles:ppp", "cpu_atom/cycles/". */
    const char *family; /* The name without a hybrid CPU's kind of core: "cycles". */
    const char *unit;   /* Of the period: "ns", or NULL for a plain count. */
    struct perf_attr attr;
    bool big_endian;
    bool is_dummy;        /* It only carries maps and names. */
    bool is_off_cpu;      /* From `perf record --off-cpu`: the period is the time spent blocked. */
    bool branch_counters; /* Its branch stacks end with a counter for each entry. */
};

enum perf_call_graph {
    PERF_CALL_GRAPH_NONE,
    PERF_CALL_GRAPH_FP,
    PERF_CALL_GRAPH_DWARF,
    PERF_CALL_GRAPH_LBR,
};

enum perf_call_graph perf_event_call_graph(const struct perf_event *event);
/* As `perf record --call-graph` spells it, or "none". */
const char *perf_call_graph_name(enum perf_call_graph call_graph);

/* The bytes are one perf_event_attr, of any version. */
struct perf_attr perf_attr_decode(struct bytes bytes, bool big_endian);
/* The size that the perf_event_attr at the start of the bytes states for itself. */
size_t perf_attr_size(struct bytes bytes, bool big_endian);

/* For an event whose name was not recorded: what perf would call it, such as "cycles:u". */
const char *perf_name_from_attr(const struct perf_attr *attr, struct arena *arena);

/* The name without a hybrid CPU's kind of core: "cpu_atom/cycles/P" gives "cycles:P". */
const char *perf_event_family(const struct perf_event *event, struct arena *arena);
