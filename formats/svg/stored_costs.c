#include "formats/svg/stored_costs.h"

#include "base/sorted.h"
#include "formats/svg/stored_values.h"

static void read_version_1_entries(struct stored_reader *reader)
{
    uint64_t node = 0;
    EACH_ROW (reader, COLUMN_ENTRY_NODE) {
        node += zigzag_decode(next(reader, COLUMN_ENTRY_NODE));
        uint32_t event = next_id(reader, COLUMN_ENTRY_EVENT, &reader->events);
        struct profile_entry entry = {
            .stack = look_up(reader, COLUMN_ENTRY_NODE, &reader->stacks, node),
            .thread = next_id(reader, COLUMN_ENTRY_THREAD, &reader->threads),
            .event = event,
            .flags = next(reader, COLUMN_ENTRY_FLAGS) & STORED_FLAGS,
            .weight = next(reader, COLUMN_ENTRY_WEIGHT),
            .samples = next(reader, COLUMN_ENTRY_SAMPLES),
        };
        if (reader->counts_samples)
            entry.weight = entry.samples;
        bool is_left_out = entry.stack == NO_ID || entry.thread == NO_ID || event == NO_ID;
        VECTOR_PUSH(&reader->entries,
                    is_left_out ? NO_ID : profile_add_entry(reader->profile, &entry));
    }
}

static void read_version_1_samples(struct stored_reader *reader)
{
    uint64_t time = 0;
    EACH_ROW (reader, COLUMN_SAMPLE_ENTRY) {
        time += zigzag_decode(next(reader, COLUMN_SAMPLE_TIME));
        struct profile_sample sample = {
            .time = time,
            .weight = next(reader, COLUMN_SAMPLE_WEIGHT),
            .entry = next_id(reader, COLUMN_SAMPLE_ENTRY, &reader->entries),
            .cpu = stored_id_decode(next(reader, COLUMN_SAMPLE_CPU)),
        };
        if (reader->counts_samples)
            sample.weight = 1;
        if (sample.entry != NO_ID)
            VECTOR_PUSH(&reader->profile->samples, sample);
    }
}

static void read_stacks(struct stored_reader *reader)
{
    uint64_t node = 0;
    EACH_ROW (reader, COLUMN_STACK_NODE) {
        node += zigzag_decode(next(reader, COLUMN_STACK_NODE));
        VECTOR_PUSH(&reader->stack_rows,
                    (struct profile_entry){
                        .stack = look_up(reader, COLUMN_STACK_NODE, &reader->stacks, node),
                        .flags = next(reader, COLUMN_STACK_FLAGS) & STORED_FLAGS,
                    });
    }
}

static uint64_t decode_time(const struct stored_reader *reader, uint64_t number, uint32_t thread)
{
    const struct profile *profile = reader->profile;
    return stored_time_decode(number, &profile->inputs.items[profile->threads.items[thread].input],
                              reader->has_coarse_times);
}

/* Reads one run's records. `stacks_used` counts the references that were stored as "the next". */
static void read_run(struct stored_reader *reader, uint64_t count, uint64_t *stacks_used)
{
    uint32_t thread = next_id(reader, COLUMN_RUN_THREAD, &reader->threads);
    uint32_t event = next_id(reader, COLUMN_RUN_EVENT, &reader->events);
    for (uint64_t weight = 0, time = 0; count-- && !reader->bad_column;) {
        uint64_t stack = (next(reader, COLUMN_RECORD_STACK) ?: ++*stacks_used) - 1;
        uint64_t samples = next(reader, COLUMN_RECORD_SAMPLES);
        int32_t cpu = stored_id_decode(next(reader, COLUMN_RECORD_CPU));
        weight += zigzag_decode(next(reader, COLUMN_RECORD_WEIGHT));
        time += zigzag_decode(next(reader, COLUMN_RECORD_TIME));
        if (stack >= reader->stack_rows.count) {
            reject(reader, COLUMN_RECORD_STACK);
        } else if (thread != NO_ID && event != NO_ID) {
            struct profile_entry entry = reader->stack_rows.items[stack];
            entry.thread = thread;
            entry.event = event;
            entry.samples = samples;
            entry.weight = reader->counts_samples ? samples : weight;
            if (reader->has_single_samples)
                profile_add_sample(reader->profile, &entry, decode_time(reader, time, thread), cpu);
            else
                profile_add_entry(reader->profile, &entry);
        }
    }
}

static void read_runs(struct stored_reader *reader)
{
    uint64_t left = reader->columns.rows[COLUMN_RECORD_STACK], stacks_used = 0;
    EACH_ROW (reader, COLUMN_RUN_THREAD) {
        uint64_t count = next(reader, COLUMN_RUN_RECORDS);
        if (count > left)
            reject(reader, COLUMN_RUN_RECORDS);
        read_run(reader, count, &stacks_used);
        left -= count;
    }
    if (left)
        reject(reader, COLUMN_RUN_RECORDS);
}

/* A position in a table whose rows come thread by thread, each time a difference from the last. */
struct timed_row {
    uint64_t thread_row, stored_time;
    uint32_t thread;
    uint64_t time;
};

/* Returns false for a row that is left out. */
static bool next_timed_row(struct stored_reader *reader, enum column threads, enum column times,
                           struct timed_row *at)
{
    uint64_t thread_row = next(reader, threads);
    at->stored_time =
        (thread_row == at->thread_row ? at->stored_time : 0) + zigzag_decode(next(reader, times));
    at->thread_row = thread_row;
    at->thread = look_up(reader, threads, &reader->threads, thread_row);
    if (at->thread != NO_ID)
        at->time = decode_time(reader, at->stored_time, at->thread);
    return at->thread != NO_ID;
}

static void read_switches(struct stored_reader *reader)
{
    struct timed_row at = {0};
    EACH_ROW (reader, COLUMN_SWITCH_THREAD) {
        uint64_t kind = next(reader, COLUMN_SWITCH_KIND);
        if (next_timed_row(reader, COLUMN_SWITCH_THREAD, COLUMN_SWITCH_TIME, &at) &&
            kind <= SWITCH_EXIT)
            VECTOR_PUSH(
                &reader->profile->switches,
                (struct profile_switch){.time = at.time, .thread = at.thread, .kind = kind});
    }
}

static void read_losses(struct stored_reader *reader)
{
    struct timed_row at = {0};
    EACH_ROW (reader, COLUMN_LOSS_THREAD) {
        struct profile_loss loss = {.count = next(reader, COLUMN_LOSS_COUNT),
                                    .cpu = stored_id_decode(next(reader, COLUMN_LOSS_CPU))};
        if (!next_timed_row(reader, COLUMN_LOSS_THREAD, COLUMN_LOSS_TIME, &at))
            continue;
        loss.time = at.time;
        loss.thread = at.thread;
        VECTOR_PUSH(&reader->profile->losses, loss);
    }
}

static uint32_t input_of_sample(const struct profile *profile, const void *item)
{
    const struct profile_sample *sample = item;
    return profile->threads.items[profile->entries.items[sample->entry].thread].input;
}

static uint32_t input_of_switch(const struct profile *profile, const void *item)
{
    return profile->threads.items[((const struct profile_switch *)item)->thread].input;
}

static uint32_t input_of_loss(const struct profile *profile, const void *item)
{
    return profile->threads.items[((const struct profile_loss *)item)->thread].input;
}

/* The file lists rows thread by thread, and the profile input by input in time order. Sorts the
 * items from `first` on, which begin with their time. Those of one input already lie together. */
static void restore_time_order(const struct profile *profile, void *items, size_t item_size,
                               size_t first, size_t count,
                               uint32_t (*input_of)(const struct profile *, const void *))
{
    for (size_t end = first; first < count; first = end) {
        char *start = (char *)items + first * item_size;
        while (end < count &&
               input_of(profile, (char *)items + end * item_size) == input_of(profile, start))
            end++;
        sort_by_address(start, end - first, item_size);
    }
}

#define RESTORE_TIME_ORDER(profile, list, first, input_of)                                  \
    restore_time_order(profile, (list)->items, sizeof *(list)->items, first, (list)->count, \
                       input_of)

void stored_read_costs(struct stored_reader *reader)
{
    struct profile *profile = reader->profile;
    size_t samples = profile->samples.count, switches = profile->switches.count,
           losses = profile->losses.count;
    read_version_1_entries(reader);
    read_stacks(reader);
    read_runs(reader);
    if (!profile->keep_samples)
        return;
    read_version_1_samples(reader);
    read_switches(reader);
    read_losses(reader);
    RESTORE_TIME_ORDER(profile, &profile->samples, samples, input_of_sample);
    RESTORE_TIME_ORDER(profile, &profile->switches, switches, input_of_switch);
    RESTORE_TIME_ORDER(profile, &profile->losses, losses, input_of_loss);
}
