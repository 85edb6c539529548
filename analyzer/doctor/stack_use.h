/* How much stack the samples had, and which functions took it. Zeroed is empty. */
#pragma once

#include "analyzer/sample.h"
#include "analyzer/unwind/trace.h"

enum {
    DEFAULT_DUMP_SIZE = 8192,
    MAX_DUMP_SIZE = 65528, /* That perf accepts. The rest of the sample comes out of it. */
    USABLE_DUMP = 64512,
    DUMP_STEP = 1024,
};

struct object;

struct function_use {
    struct site *site; /* Any in the function. */
    uint64_t bytes;    /* Over all its frames in stacks that outgrew their dump. */
    uint64_t largest;  /* Of those frames. */
    uint64_t calls, stacks, last_stack;
};

struct stack_use {
    uint32_t dump_room;
    uint64_t deep_stacks, deep_bytes; /* Of those that outgrew their dump. */
    uint64_t deep_frames, framed;     /* Their frames, and those of them with a frame record. */
    /* As keys, the functions in whose frames a dump ended early, at a page that was never
     * written. */
    struct map unreadable;
    struct map unreadable_objects; /* The same for their objects. */
    struct map cut_ends;           /* How many cut stacks end in each function at each address. */
    struct map switchers;          /* As keys, the lineages that run on several stacks, as in Go. */
    struct map tops; /* By lineage: the highest stack pointer of an outermost frame. */
    struct map depth_index, function_index;
    VECTOR(struct stack_depth) depths;
    VECTOR(struct function_use) functions;
};

void stack_use_add(struct stack_use *use, const struct sample_facts *facts,
                   const struct trace_view *trace);
/* For a sample that is not shown. */
void stack_use_add_evidence(struct stack_use *use, const struct sample_facts *facts,
                            const struct trace_view *trace);
/* Leaves it empty. */
void stack_use_free(struct stack_use *use);

struct dump_need {
    uint64_t bytes;
    uint64_t size;         /* What to ask perf for. */
    bool is_lower_bound;   /* No sample shows where some of the deep stacks begin. */
    bool of_cut_ones_only; /* The dump is enough for 99% already, so this is for 99% of the rest. */
    uint64_t samples;
    /* Of the stacks that are cut for the dump's size: those that end in a frame with unwritten
     * pages, and those together with the ones that are larger than any dump. */
    uint64_t unreadable, out_of_reach;
    uint64_t behind_unreadable; /* All stacks that have such a frame beyond their dump. */
    uint64_t frames;            /* An estimate of how many frames 99% of the stacks have at most. */
};

/* The size of dump that would have held 99% of the stacks. It also takes in those that are up to
 * a quarter larger, since they may be more than 1% in the next recording. */
struct dump_need stack_use_need(const struct stack_use *use);

/* Of the stacks that outgrew their dump or could not be read: the object that takes the most of
 * them, or NULL; and whether nearly all their frames keep a frame pointer. */
struct object *stack_use_main_object(const struct stack_use *use);
bool stack_use_has_frame_pointers(const struct stack_use *use);

/* The share of the cut stacks that would be completed if one sample in `interval` had a large dump.
 * That takes a large dump with the frame in which the stack ends. */
double stack_use_share_reached(const struct stack_use *use, double interval);

/* Fills `largest` with the functions that take a notable part of the stacks that outgrew their
 * dump, largest first, and returns how many there are. */
size_t stack_use_largest(const struct stack_use *use, struct function_use *largest, size_t room);
