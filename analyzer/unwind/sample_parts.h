/* The parts of a sample that unwinding starts from. */
#pragma once

#include "analyzer/unwind/dump/stack_dump.h"
#include "formats/perf/sample.h"

/* A call chain without its leading markers. Other machines' parts are left out. */
struct chain_parts {
    struct perf_words kernel;
    struct perf_words user; /* It may hold a marker where a signal interrupted the code. */
    bool at_limit;          /* The kernel stopped because the chain was full. */
};

struct chain_parts sample_chain_parts(const struct perf_sample *sample,
                                      const struct perf_attr *attr);

void sample_registers(const struct perf_sample *sample, const struct perf_attr *attr,
                      const struct arch *arch, struct registers *registers);
