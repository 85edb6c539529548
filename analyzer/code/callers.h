/* The reverse call graph of an image: for a function, each instruction that calls it or jumps into
 * it, and whether its address is taken. It takes one sweep over all the code, so it is built on
 * first use, and not at all for a very large image. Any thread may ask. Zeroed is not built. */
#pragma once

#include "analyzer/code/calls.h"
#include "analyzer/code/machine_code.h"
#include "base/parallel.h"

struct reverse_calls {
    struct once built;
    struct range span; /* Of all the code. Empty if it is too large. */
    uint32_t *buckets; /* By target: the index of the bucket's last branch, plus one. */
    VECTOR(struct branch) branches;
    /* A bit for each byte of the span: whether an instruction forms its address, or a word of data
     * holds that. NULL if it cannot be known. */
    uint8_t *taken;
};

void reverse_calls_free(struct reverse_calls *calls);

/* The addresses that the index would cover. Empty if there are too many. */
struct range reverse_calls_span(const struct machine_code *text);

uint64_t last_formed_function(const struct machine_code *text, struct range range);

/* See code_each_caller(). */
bool reverse_calls_each(struct reverse_calls *calls, const struct machine_code *text,
                        struct range function, caller_found *found, void *sink);
