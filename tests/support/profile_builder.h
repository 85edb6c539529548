/* Makes small profiles for tests of the outputs. */
#pragma once

#include "base/profile.h"

/* Zero means a default: one input "perf.data", the event "cycles", no root frame, weight 1. */
struct test_sample {
    /* Outermost first, separated by `separator`. A frame is a name, then optionally '|' and
     * letters: k kernel, l library, j JIT, i inlined, and a digit that tells call sites apart and
     * is the line in "/src/test.c". [unknown], [truncated] and [skipped] get their kinds. */
    const char *stack;
    char separator; /* ';' */
    const char *comm, *event;
    uint32_t input;
    int32_t pid, tid, cpu;
    uint16_t flags;
    uint64_t weight, time;
};

void test_profile_add(struct profile *profile, const struct test_sample *sample);

#define ADD_SAMPLE(profile, ...) test_profile_add(profile, &(struct test_sample){__VA_ARGS__})
