/* The fields of a SAMPLE record, parsed in place. Pure and thread-safe. */
#pragma once

#include "base/cursor.h"
#include "formats/perf/raw_record.h"

/* 64-bit numbers in the recording's byte order, at any alignment. */
struct perf_words {
    const uint8_t *data;
    uint32_t count;
    bool big_endian;
};

static inline uint64_t perf_word(struct perf_words words, size_t index)
{
    return load_u64(words.data + 8 * index, words.big_endian);
}

/* A field that was not recorded is zero or empty, unless it says otherwise. */
struct perf_sample {
    uint64_t ip, time, address;
    uint64_t period;        /* Else the event's fixed period, else 1. */
    uint32_t pid, tid, cpu; /* Else PERF_UNKNOWN. */
    enum perf_cpumode cpumode;
    bool exact_ip;

    /* Innermost first, with PERF_CONTEXT_ markers. It ends with PERF_CONTEXT_USER_DEFERRED if its
     * user part was put off and never came; the cookie then names that part. */
    struct perf_words callchain;
    bool deferred;
    uint64_t cookie;

    struct perf_words branches; /* Newest first: see perf_branch(). */
    struct perf_words counters; /* PERF_SAMPLE_READ: see formats/perf/counters.h. */
    struct bytes raw;

    uint8_t regs_abi;       /* PERF_SAMPLE_REGS_ABI_NONE, _32 or _64. */
    struct perf_words regs; /* One for each bit of the event's sample_regs_user, lowest first. */
    struct bytes stack;     /* The bytes from the stack pointer up that were really copied. */
    uint32_t stack_room;    /* How many the kernel tried to copy. */

    uint32_t parsed_size; /* How much of the body the fields took. */
};

/* Returns false if the record ends early or contradicts itself. The fields before that point are
 * filled all the same. An off-CPU sample gives the blocked thread, its time and its chain. */
bool perf_sample_parse(const struct perf_record *record, struct perf_sample *sample);

struct perf_branch {
    uint64_t from, to;
};

enum {
    PERF_BRANCH_WORDS = 3
};

static inline size_t perf_branch_count(const struct perf_sample *sample)
{
    return sample->branches.count / PERF_BRANCH_WORDS;
}

static inline struct perf_branch perf_branch(const struct perf_sample *sample, size_t index)
{
    return (struct perf_branch){perf_word(sample->branches, PERF_BRANCH_WORDS * index),
                                perf_word(sample->branches, PERF_BRANCH_WORDS * index + 1)};
}
