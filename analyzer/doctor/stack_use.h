/* How much stack the samples had, and which functions took it. Zeroed is empty. */
#pragma once

#include "analyzer/sample.h"
#include "analyzer/unwind/trace.h"

enum {
    MAX_DUMP_SIZE = 65528, /* That perf accepts. The rest of the sample comes out of it. */
    USABLE_DUMP = 64512,
};

struct function_use {
    struct site *site; /* Any in the function. */
    uint64_t bytes;    /* Over all its frames in stacks that outgrew their dump. */
    uint64_t largest;  /* Of those frames. */
    uint64_t calls, stacks, last_stack;
};

struct stack_use {
    uint32_t dump_room;
    uint64_t deep_stacks, deep_bytes; /* Of those that outgrew their dump. */
    struct map tops; /* By lineage: the highest stack pointer of an outermost frame. */
    struct map depth_index, function_index;
    VECTOR(struct stack_depth) depths;
    VECTOR(struct function_use) functions;
};

void stack_use_add(struct stack_use *use, const struct sample_facts *facts,
                   const struct trace_view *trace);
/* Leaves it empty. */
void stack_use_free(struct stack_use *use);

struct dump_need {
    uint64_t bytes;
    bool is_lower_bound;   /* No sample shows where some of the deep stacks begin. */
    bool of_cut_ones_only; /* The dump is enough for 99% already, so this is for 99% of the rest. */
    uint64_t samples, too_deep;
    uint64_t beyond_any; /* Of those that are too deep: not known to fit the largest dump. */
};

/* The size of dump that would have held 99% of the stacks. It also takes in those that are up to
 * a quarter larger, since they may be more than 1% in the next recording. */
struct dump_need stack_use_need(const struct stack_use *use);

/* Fills `largest` with the functions that take a notable part of the stacks that outgrew their
 * dump, largest first, and returns how many there are. */
size_t stack_use_largest(const struct stack_use *use, struct function_use *largest, size_t room);
