#include "formats/svg/stored.h"

#include "base/sorted.h"
#include "formats/event_name.h"
#include "formats/text/count.h"

enum {
    MICROSECOND = 1000
};

/* How long after the first sample the recording's clock reaches a whole microsecond. */
static unsigned time_to_tick(const struct profile_input *input)
{
    return (MICROSECOND - input->first_time % MICROSECOND) % MICROSECOND;
}

uint64_t stored_time_encode(uint64_t time, const struct profile_input *input, bool is_coarse)
{
    int64_t offset = (int64_t)(time - input->first_time);
    if (!is_coarse)
        return offset;
    int64_t microseconds = offset / MICROSECOND - (offset % MICROSECOND < 0);
    uint64_t rest = (uint64_t)offset - (uint64_t)microseconds * MICROSECOND;
    return 2 * microseconds + (time_to_tick(input) && rest >= time_to_tick(input));
}

uint64_t stored_time_decode(uint64_t number, const struct profile_input *input, bool is_coarse)
{
    if (!is_coarse)
        return input->first_time + number;
    return input->first_time + (number & ~1ULL) * (MICROSECOND / 2) +
           (number & 1) * time_to_tick(input);
}

/* The id in the profile of each row of a table, or NO_ID for a row that is left out. */
typedef VECTOR(uint32_t) id_list;

/* Reads one side of a comparison. A plain graph has no baseline. */
struct stored_reader {
    struct column_reader columns;
    const struct text_options *options;
    struct profile *profile;
    const char *file_name;
    bool wants_baseline, has_baseline, counts_samples;
    id_list strings, inputs, events, threads, objects, locations, stacks, entries;
    const char *bad_column; /* The first column that held an impossible value. */
    string_id naming, default_event;
    bool has_single_samples, has_coarse_times;
    VECTOR(struct profile_entry) stack_rows; /* Only the stack and flags are set. */
};

#define EACH_ROW(reader, column) \
    for (uint64_t row = 0; row < (reader)->columns.rows[column] && !(reader)->bad_column; row++)

static void stored_reader_free(struct stored_reader *reader)
{
    id_list *lists[] = {&reader->strings, &reader->inputs,    &reader->events, &reader->threads,
                        &reader->objects, &reader->locations, &reader->stacks, &reader->entries};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        VECTOR_FREE(lists[i]);
    VECTOR_FREE(&reader->stack_rows);
}

static uint64_t next(struct stored_reader *reader, enum column column)
{
    return column_next(&reader->columns, column);
}

static void reject(struct stored_reader *reader, enum column column)
{
    reader->bad_column = reader->bad_column ?: column_name(column);
}

static uint32_t look_up(struct stored_reader *reader, enum column column, const id_list *ids,
                        uint64_t row)
{
    if (row < ids->count)
        return ids->items[row];
    reject(reader, column);
    return NO_ID;
}

static uint32_t next_id(struct stored_reader *reader, enum column column, const id_list *ids)
{
    return look_up(reader, column, ids, next(reader, column));
}

static string_id next_string(struct stored_reader *reader, enum column column)
{
    uint32_t id = next_id(reader, column, &reader->strings);
    return id == NO_ID ? 0 : id;
}

static const char *next_text(struct stored_reader *reader, enum column column)
{
    return profile_text(reader->profile, next_string(reader, column));
}

static void read_strings(struct stored_reader *reader)
{
    VECTOR_PUSH(&reader->strings, 0);
    EACH_ROW (reader, COLUMN_STRINGS) {
        struct bytes text = column_next_string(&reader->columns);
        if (!text.data || memchr(text.data, '\0', text.size))
            reject(reader, COLUMN_STRINGS);
        else
            VECTOR_PUSH(&reader->strings, string_pool_add(&reader->profile->strings,
                                                          (const char *)text.data, text.size));
    }
}

static void read_header(struct stored_reader *reader)
{
    struct column_reader ahead = reader->columns;
    bool has_counts = reader->options->count_samples;
    EACH_ROW (reader, COLUMN_ENTRY_NODE)
        has_counts = has_counts && column_next(&ahead, COLUMN_ENTRY_SAMPLES);
    EACH_ROW (reader, COLUMN_RECORD_STACK)
        has_counts = has_counts && column_next(&ahead, COLUMN_RECORD_SAMPLES);
    /* Weights that came without counts stay as they are, as in folded input. */
    reader->counts_samples = has_counts;
    uint64_t decimals = next(reader, COLUMN_PROFILE_DECIMALS);
    if (decimals > MAX_DECIMALS)
        reject(reader, COLUMN_PROFILE_DECIMALS);
    else
        reader->profile->weight_decimals = reader->counts_samples ? 0 : decimals;
    reader->naming = next_string(reader, COLUMN_PROFILE_NAMING);
    reader->default_event = next_string(reader, COLUMN_PROFILE_DEFAULT_EVENT);
    reader->has_single_samples = next(reader, COLUMN_PROFILE_SINGLE_SAMPLES);
    reader->has_coarse_times = next(reader, COLUMN_PROFILE_COARSE_TIMES);
}

static void read_inputs(struct stored_reader *reader)
{
    if (!reader->columns.rows[COLUMN_INPUT_NAME])
        reject(reader, COLUMN_INPUT_NAME);
    EACH_ROW (reader, COLUMN_INPUT_NAME) {
        struct profile_input input = {
            .name = next_string(reader, COLUMN_INPUT_NAME),
            .graph = profile_intern(reader->profile, reader->file_name),
            .host = next_string(reader, COLUMN_INPUT_HOST),
            .arch = next_string(reader, COLUMN_INPUT_ARCH),
            .kernel = next_string(reader, COLUMN_INPUT_KERNEL),
            .command = next_string(reader, COLUMN_INPUT_COMMAND),
            .call_graph = next_string(reader, COLUMN_INPUT_CALL_GRAPH),
            .first_time = next(reader, COLUMN_INPUT_FIRST_TIME),
            .last_time = next(reader, COLUMN_INPUT_LAST_TIME),
            .lost_samples = next(reader, COLUMN_INPUT_LOST_SAMPLES),
            .is_damaged = next(reader, COLUMN_INPUT_DAMAGED),
            .is_exhaustive = next(reader, COLUMN_INPUT_EXHAUSTIVE),
        };
        bool is_baseline = next(reader, COLUMN_INPUT_BASELINE);
        bool is_wanted = is_baseline == reader->wants_baseline;
        reader->has_baseline |= is_baseline;
        VECTOR_PUSH(&reader->inputs, is_wanted ? reader->profile->inputs.count : NO_ID);
        if (is_wanted)
            VECTOR_PUSH(&reader->profile->inputs, input);
        else if (is_baseline && row + 1 == reader->columns.rows[COLUMN_INPUT_NAME])
            reject(reader, COLUMN_INPUT_BASELINE);
    }
}

static bool wants_one_event(const struct text_options *options)
{
    return options->event && strcmp(options->event, "all") != 0;
}

/* A page holds all the events of a recording, and gives the one that the recording would. */
static bool event_is_wanted(const struct stored_reader *reader, string_id name)
{
    const struct text_options *options = reader->options;
    if (!options->event)
        return !reader->default_event || name == reader->default_event ||
               options->keep_other_events;
    return !wants_one_event(options) || !name ||
           event_name_matches(options->event, profile_text(reader->profile, name));
}

static void read_events(struct stored_reader *reader)
{
    struct profile *profile = reader->profile;
    if (reader->options->keep_other_events)
        profile->default_event = reader->default_event;
    EACH_ROW (reader, COLUMN_EVENT_NAME) {
        struct profile_event event = {.name = next_string(reader, COLUMN_EVENT_NAME)};
        event.unit = next_string(reader, COLUMN_EVENT_UNIT);
        if (reader->counts_samples)
            event.unit = profile_intern(profile, "samples");
        bool is_wanted = event_is_wanted(reader, event.name);
        VECTOR_PUSH(&reader->events, is_wanted ? profile_add_event(profile, event) : NO_ID);
        if (profile->events.count > UINT16_MAX)
            reject(reader, COLUMN_EVENT_NAME);
    }
}

static void read_threads(struct stored_reader *reader)
{
    EACH_ROW (reader, COLUMN_THREAD_INPUT) {
        struct profile_thread thread = {
            .input = next_id(reader, COLUMN_THREAD_INPUT, &reader->inputs),
            .pid = stored_id_decode(next(reader, COLUMN_THREAD_PID)),
            .tid = stored_id_decode(next(reader, COLUMN_THREAD_TID)),
            .name = next_string(reader, COLUMN_THREAD_NAME),
        };
        VECTOR_PUSH(&reader->threads,
                    thread.input == NO_ID ? NO_ID : profile_add_thread(reader->profile, thread));
    }
}

static struct build_id parse_build_id(const char *text)
{
    struct build_id id = {0};
    for (uint64_t byte; id.size < BUILD_ID_MAX && text[0] && text[1]; text += 2) {
        if (!span_to_hex((struct span){text, text + 2}, &byte))
            return (struct build_id){0};
        id.bytes[id.size++] = byte;
    }
    return id;
}

static void read_objects(struct stored_reader *reader)
{
    VECTOR_PUSH(&reader->objects, NO_ID);
    EACH_ROW (reader, COLUMN_OBJECT_PATH) {
        struct profile_object object = {
            .path = next_string(reader, COLUMN_OBJECT_PATH),
            .build_id = parse_build_id(next_text(reader, COLUMN_OBJECT_BUILD_ID)),
            .load_bias = next(reader, COLUMN_OBJECT_LOAD_BIAS),
            .code.start = next(reader, COLUMN_OBJECT_CODE_START),
            .code.end = next(reader, COLUMN_OBJECT_CODE_END),
        };
        VECTOR_PUSH(&reader->objects, profile_add_object(reader->profile, &object));
    }
}

/* The enum value that the next row names. A word that a later reflame added gives value 0. */
#define NEXT_WORD(reader, column, name_of, count)             \
    ({                                                        \
        const char *word_ = next_text(reader, column);        \
        unsigned value_ = (count)-1;                          \
        while (value_ && strcmp(name_of(value_), word_) != 0) \
            value_--;                                         \
        value_;                                               \
    })

static void read_locations(struct stored_reader *reader)
{
    EACH_ROW (reader, COLUMN_LOCATION_NAME) {
        struct location location = {
            .name = next_string(reader, COLUMN_LOCATION_NAME),
            .kind = NEXT_WORD(reader, COLUMN_LOCATION_KIND, frame_kind_name, FRAME_KIND_COUNT),
            .method = NEXT_WORD(reader, COLUMN_LOCATION_METHOD, frame_method_name, METHOD_COUNT),
            .cause = NEXT_WORD(reader, COLUMN_LOCATION_CAUSE, cause_name, CAUSE_COUNT),
            .inlined = next(reader, COLUMN_LOCATION_INLINED),
            .object = next_id(reader, COLUMN_LOCATION_OBJECT, &reader->objects),
            .address = next(reader, COLUMN_LOCATION_ADDRESS),
            .function_offset = next(reader, COLUMN_LOCATION_OFFSET),
            .file = next_string(reader, COLUMN_LOCATION_FILE),
            .line = next(reader, COLUMN_LOCATION_LINE),
        };
        /* Root frames are made anew from each entry's event and thread. */
        bool is_root = next(reader, COLUMN_LOCATION_ROOT);
        bool is_left_out = is_root || (location.inlined && reader->options->no_inline);
        if (!is_root && !location.name)
            reject(reader, COLUMN_LOCATION_NAME);
        VECTOR_PUSH(&reader->locations,
                    is_left_out ? NO_ID : profile_add_location(reader->profile, &location));
    }
}

static void read_nodes(struct stored_reader *reader)
{
    uint64_t locations_used = 0;
    VECTOR_PUSH(&reader->stacks, EMPTY_STACK);
    EACH_ROW (reader, COLUMN_NODE_CALLER) {
        uint64_t caller = reader->stacks.count - next(reader, COLUMN_NODE_CALLER);
        uint64_t number = next(reader, COLUMN_NODE_LOCATION) ?: ++locations_used;
        stack_id stack = look_up(reader, COLUMN_NODE_CALLER, &reader->stacks, caller);
        uint32_t location = look_up(reader, COLUMN_NODE_LOCATION, &reader->locations, number - 1);
        if (location != NO_ID && stack != NO_ID)
            stack = stack_tree_push(&reader->profile->stacks, stack, location);
        VECTOR_PUSH(&reader->stacks, stack);
    }
}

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

static void read_costs(struct stored_reader *reader)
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

static struct error *load(struct stored_reader *reader, struct bytes unpacked)
{
    TRY(column_reader_open(&reader->columns, unpacked));
    read_strings(reader);
    read_header(reader);
    read_inputs(reader);
    read_events(reader);
    read_threads(reader);
    read_objects(reader);
    read_locations(reader);
    read_nodes(reader);
    read_costs(reader);
    TRY(column_reader_check(&reader->columns));
    if (reader->bad_column)
        return error_create(ERROR_CORRUPT, "column %s is damaged", reader->bad_column);
    return NULL;
}

static bool has_any(const id_list *ids)
{
    VECTOR_EACH (id, ids)
        if (*id != NO_ID)
            return true;
    return false;
}

struct error *stored_read(struct bytes unpacked, const char *input_name,
                          const struct text_options *options, struct profile *profile,
                          struct writer *naming)
{
    CLEANUP(stored_reader_free)
    struct stored_reader after = {.options = options, .profile = profile, .file_name = input_name};
    TRY(error_prefix(load(&after, unpacked), "its profile cannot be read"));
    if (wants_one_event(options) && !has_any(&after.events))
        return error_create(ERROR_NOT_FOUND,
                            "has no event %s; without --event, it gives those "
                            "that it shows",
                            options->event);
    write_format(naming, "%s ", profile_text(profile, after.naming));
    if (after.has_baseline && options->first_column) {
        CLEANUP(stored_reader_free)
        struct stored_reader before = {.options = options,
                                       .profile = options->first_column,
                                       .file_name = input_name,
                                       .wants_baseline = true};
        return load(&before, unpacked);
    }
    if (after.has_baseline)
        report(options->reporter, REPORT_NOTE,
               "%s: compares two profiles, before and after; reading the second", input_name);
    return NULL;
}

struct error *stored_read_packed(struct bytes base64, const char *input_name,
                                 const struct text_options *options, struct profile *profile,
                                 struct writer *naming)
{
    CLEANUP(writer_free) struct writer unpacked = {0};
    TRY(error_prefix(columns_unpack(base64, &unpacked), "its profile cannot be read"));
    return stored_read(written_bytes(&unpacked), input_name, options, profile, naming);
}

struct error *stored_check_version(const char *version)
{
    long number = strtol(version, NULL, 10);
    if (number >= FIRST_STORED_VERSION && number <= STORED_VERSION)
        return NULL;
    return error_create(ERROR_UNSUPPORTED,
                        "its profile has format version '%s', and this reflame reads versions up "
                        "to %d; use a newer reflame",
                        version, STORED_VERSION);
}
