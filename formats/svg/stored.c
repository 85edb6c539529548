#include "formats/svg/stored.h"

#include "formats/event_name.h"
#include "formats/svg/stored_costs.h"
#include "formats/svg/stored_values.h"
#include "formats/text/count.h"

static void stored_reader_free(struct stored_reader *reader)
{
    id_list *lists[] = {&reader->strings, &reader->inputs,    &reader->events, &reader->threads,
                        &reader->objects, &reader->locations, &reader->stacks, &reader->entries};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        VECTOR_FREE(lists[i]);
    VECTOR_FREE(&reader->stack_rows);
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

static void read_objects(struct stored_reader *reader)
{
    VECTOR_PUSH(&reader->objects, NO_ID);
    EACH_ROW (reader, COLUMN_OBJECT_PATH) {
        struct profile_object object = {
            .path = next_string(reader, COLUMN_OBJECT_PATH),
            .build_id = span_to_build_id(span_of(next_text(reader, COLUMN_OBJECT_BUILD_ID))),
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
    stored_read_costs(reader);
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
