/* The profile: all that the readers hand to the renderers.
 *
 * It holds weighted stacks of interned locations. Stacks hold code only: the root frames for the
 * thread, the event and the input are added when the profile is shown. Names are kept as they were
 * found, with any bytes in them; each output makes them safe in its own way. Several inputs add to
 * one profile. Ids are indices, given out in order of first use, so the same input always gives
 * the same ids. Zeroed is empty. Not thread-safe. */
#pragma once

#include "base/build_id.h"
#include "base/cause.h"
#include "base/frame.h"
#include "base/stack_tree.h"
#include "base/string_pool.h"

/* A pid, tid or cpu that the input does not give. */
#define NOT_RECORDED INT32_MIN

struct profile_input {
    string_id name;  /* As on the command line. */
    string_id graph; /* The file that this was read from, if that was drawn from `name`. */
    string_id host, arch, kernel, command;
    string_id call_graph;           /* "dwarf", "fp", "lbr", "none", or "" if not known. */
    uint64_t first_time, last_time; /* Of its samples, in nanoseconds of the recording's clock. */
    uint64_t lost_samples;
    bool is_damaged;
    bool is_exhaustive; /* It has a sample for every event, so even a few are exact. */
    bool is_precise;    /* Its events are precise ones, whose addresses are not late. */
};

/* The name under which the user gave the input to this run, for messages. */
static inline string_id profile_input_file(const struct profile_input *input)
{
    return input->graph ? input->graph : input->name;
}

struct profile_event {
    string_id name; /* "" if the input names none. */
    string_id unit; /* Of the weights: "ns", "samples", or what the event counts. */
};

struct profile_thread {
    uint32_t input;
    int32_t pid, tid;
    string_id name; /* At the time of the sample. "" gives no root frame, as for folded input. */
};

struct profile_object {
    string_id path; /* As recorded. */
    struct build_id build_id;
    uint64_t load_bias; /* A location's address minus this is its offset in the file. */
    struct range
        code; /* The ELF addresses of the sampled segment. Empty if the file was not read. */
};

/* One frame. A function inlined at an address is a location of its own, inside its host's. */
struct location {
    /* In a file, the ELF virtual address; elsewhere the runtime one. For a caller it is the return
     * address minus one. For a gap, address and object are of the frame whose caller is missing. */
    uint64_t address;
    uint32_t object;          /* Or NO_ID. */
    uint32_t function_offset; /* From the start of the enclosing symbol. */
    string_id name;           /* As shown: a function's, or in brackets. */
    string_id file;           /* "" unless lines were asked for and found. */
    uint32_t line;
    uint8_t kind;   /* enum frame_kind */
    uint8_t method; /* enum frame_method */
    uint8_t cause;  /* enum cause: set exactly where the analyzer puts the name in brackets. */
    bool inlined;
};

enum stack_flag {
    STACK_COMPLETE = 1 << 0, /* It reaches an outermost frame, with no gap. */
    STACK_STITCHED = 1 << 1, /* Some of it came from other samples. */
    STACK_SKID = 1 << 2,     /* The sampled address is from before the stack was taken. */
};

/* All samples with one stack, thread, event and flags. */
struct profile_entry {
    stack_id stack; /* Its frames are location ids. */
    uint32_t thread;
    uint16_t event, flags;
    uint64_t weight;
    uint64_t samples; /* 0 where the input gives weights alone. */
};

struct profile_sample {
    uint64_t time, weight;
    uint32_t entry;
    int32_t cpu;
};

enum switch_kind {
    SWITCH_IN,        /* The thread starts to run. */
    SWITCH_OUT,       /* It stops in order to wait. Before Linux 4.17, also if it is preempted. */
    SWITCH_PREEMPTED, /* It is stopped although it could run. */
    SWITCH_EXIT,      /* It ends. A last switch out may follow. */
};

/* A context switch, from `perf record --switch-events`. A thread that is renamed has several ids
 * in the profile, so follow it by input, pid and tid. Some threads have switches but no samples. */
struct profile_switch {
    uint64_t time;
    uint32_t thread;
    uint32_t kind; /* enum switch_kind */
};

/* Records that the kernel dropped. It reports them when its buffer has room again, so they fall
 * between that buffer's previous record and `time`. Switches are dropped like samples. */
struct profile_loss {
    uint64_t time, count;
    uint32_t thread; /* The one that ran at `time`. */
    int32_t cpu;
};

struct profile {
    /* Set before reading, for outputs and filters that need `samples`, `switches` or `losses`. */
    bool keep_samples;
    /* Weights count units of 10^-weight_decimals. Only text input has fractions. */
    unsigned weight_decimals;
    /* Set only if the other events were kept although none was asked for: the name of the one that
     * would have been read alone. */
    string_id default_event;

    struct string_pool strings;
    struct stack_tree stacks;
    VECTOR(struct profile_input) inputs;
    VECTOR(struct profile_event) events;
    VECTOR(struct profile_thread) threads;
    VECTOR(struct profile_object) objects;
    VECTOR(struct location) locations;
    VECTOR(struct profile_entry) entries;
    VECTOR(struct profile_sample) samples;  /* Input by input, each in time order. */
    VECTOR(struct profile_switch) switches; /* In the same order. */
    VECTOR(struct profile_loss) losses;     /* In the same order. */

    /* By stack, its first entry plus one. Most stacks have no other, and stay out of the index. */
    VECTOR(uint32_t) first_entries;
    size_t indexed_entries; /* Any others, which are distinct, are indexed when one is added. */
    struct id_index event_index, thread_index, object_index, location_index, entry_index;
};

void profile_free(struct profile *profile);

/* Makes room for so many more locations, which is cheaper than growing step by step. */
void profile_reserve_locations(struct profile *profile, size_t count);
/* Gives back the memory that only adding stacks and entries needs. Adding one takes it again. */
void profile_shrink(struct profile *profile);

/* Each returns the id of an equal item, which it adds if there is none. */
uint32_t profile_add_event(struct profile *profile, struct profile_event event);
uint32_t profile_add_thread(struct profile *profile, struct profile_thread thread);
uint32_t profile_add_object(struct profile *profile, const struct profile_object *object);
uint32_t profile_add_location(struct profile *profile, const struct location *location);

/* Adds the weight and samples to the entry with this stack, thread, event and flags. */
uint32_t profile_add_entry(struct profile *profile, const struct profile_entry *entry);
/* Removes the entries, and gives their array to the caller. The samples then refer to that. */
struct profile_entry *profile_take_entries(struct profile *profile);
/* As profile_add_entry for one sample, which is also listed if the profile keeps samples. */
uint32_t profile_add_sample(struct profile *profile, const struct profile_entry *entry,
                            uint64_t time, int32_t cpu);

static inline string_id profile_intern(struct profile *profile, const char *text)
{
    return string_pool_add_text(&profile->strings, text);
}

static inline const char *profile_text(const struct profile *profile, string_id id)
{
    return string_pool_get(&profile->strings, id).text;
}

/* Whether the event's weights are nanoseconds. */
static inline bool profile_event_is_time(const struct profile *profile, uint32_t event)
{
    return strcmp(profile_text(profile, profile->events.items[event].unit), "ns") == 0;
}

/* The innermost frame of a stack that is not empty. */
static inline const struct location *profile_leaf(const struct profile *profile, stack_id stack)
{
    return &profile->locations.items[stack_tree_node(&profile->stacks, stack).frame];
}
