#include "formats/svg/stored.h"

#include "formats/event_name.h"
#include "formats/text/count.h"

/* The id in the profile of each row of a table, or NO_ID for a row that is left out. */
typedef VECTOR(uint32_t) id_list;

/* Reads one side of a comparison. A plain graph has no baseline. */
struct loader {
    struct column_reader columns;
    const struct text_options *options;
    struct profile *profile;
    const char *file_name;
    bool wants_baseline, has_baseline, counts_samples;
    id_list strings, inputs, events, threads, objects, locations, stacks, entries;
    const char *bad_column; /* The first column that held an impossible value. */
    string_id naming;
};

#define EACH_ROW(loader, column) \
    for (uint64_t row = 0; row < (loader)->columns.rows[column] && !(loader)->bad_column; row++)

static void loader_free(struct loader *loader)
{
    id_list *lists[] = {&loader->strings, &loader->inputs,    &loader->events, &loader->threads,
                        &loader->objects, &loader->locations, &loader->stacks, &loader->entries};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        VECTOR_FREE(lists[i]);
}

static uint64_t next(struct loader *loader, enum column column)
{
    return column_next(&loader->columns, column);
}

static void reject(struct loader *loader, enum column column)
{
    loader->bad_column = loader->bad_column ?: column_name(column);
}

static uint32_t look_up(struct loader *loader, enum column column, const id_list *ids, uint64_t row)
{
    if (row < ids->count)
        return ids->items[row];
    reject(loader, column);
    return NO_ID;
}

static uint32_t next_id(struct loader *loader, enum column column, const id_list *ids)
{
    return look_up(loader, column, ids, next(loader, column));
}

static string_id next_string(struct loader *loader, enum column column)
{
    uint32_t id = next_id(loader, column, &loader->strings);
    return id == NO_ID ? 0 : id;
}

static const char *next_text(struct loader *loader, enum column column)
{
    return profile_text(loader->profile, next_string(loader, column));
}

static void read_strings(struct loader *loader)
{
    VECTOR_PUSH(&loader->strings, 0);
    EACH_ROW (loader, COLUMN_STRINGS) {
        struct bytes text = column_next_string(&loader->columns);
        if (!text.data || memchr(text.data, '\0', text.size))
            reject(loader, COLUMN_STRINGS);
        else
            VECTOR_PUSH(&loader->strings, string_pool_add(&loader->profile->strings,
                                                          (const char *)text.data, text.size));
    }
}

static void read_header(struct loader *loader)
{
    struct column_reader ahead = loader->columns;
    bool has_counts = loader->options->count_samples;
    EACH_ROW (loader, COLUMN_ENTRY_NODE)
        has_counts = has_counts && column_next(&ahead, COLUMN_ENTRY_SAMPLES);
    /* Weights that came without counts stay as they are, as in folded input. */
    loader->counts_samples = has_counts;
    uint64_t decimals = next(loader, COLUMN_PROFILE_DECIMALS);
    if (decimals > MAX_DECIMALS)
        reject(loader, COLUMN_PROFILE_DECIMALS);
    else
        loader->profile->weight_decimals = loader->counts_samples ? 0 : decimals;
    loader->naming = next_string(loader, COLUMN_PROFILE_NAMING);
}

static void read_inputs(struct loader *loader)
{
    if (!loader->columns.rows[COLUMN_INPUT_NAME])
        reject(loader, COLUMN_INPUT_NAME);
    EACH_ROW (loader, COLUMN_INPUT_NAME) {
        struct profile_input input = {
            .name = next_string(loader, COLUMN_INPUT_NAME),
            .graph = profile_intern(loader->profile, loader->file_name),
            .host = next_string(loader, COLUMN_INPUT_HOST),
            .arch = next_string(loader, COLUMN_INPUT_ARCH),
            .kernel = next_string(loader, COLUMN_INPUT_KERNEL),
            .command = next_string(loader, COLUMN_INPUT_COMMAND),
            .call_graph = next_string(loader, COLUMN_INPUT_CALL_GRAPH),
            .first_time = next(loader, COLUMN_INPUT_FIRST_TIME),
            .last_time = next(loader, COLUMN_INPUT_LAST_TIME),
            .lost_samples = next(loader, COLUMN_INPUT_LOST_SAMPLES),
        };
        bool is_baseline = next(loader, COLUMN_INPUT_BASELINE);
        bool is_wanted = is_baseline == loader->wants_baseline;
        loader->has_baseline |= is_baseline;
        VECTOR_PUSH(&loader->inputs, is_wanted ? loader->profile->inputs.count : NO_ID);
        if (is_wanted)
            VECTOR_PUSH(&loader->profile->inputs, input);
        else if (is_baseline && row + 1 == loader->columns.rows[COLUMN_INPUT_NAME])
            reject(loader, COLUMN_INPUT_BASELINE);
    }
}

static bool wants_one_event(const struct text_options *options)
{
    return options->event && strcmp(options->event, "all") != 0;
}

static void read_events(struct loader *loader)
{
    struct profile *profile = loader->profile;
    EACH_ROW (loader, COLUMN_EVENT_NAME) {
        struct profile_event event = {.name = next_string(loader, COLUMN_EVENT_NAME)};
        event.unit = next_string(loader, COLUMN_EVENT_UNIT);
        if (loader->counts_samples)
            event.unit = profile_intern(profile, "samples");
        bool is_wanted =
            !wants_one_event(loader->options) || !event.name ||
            event_name_matches(loader->options->event, profile_text(profile, event.name));
        VECTOR_PUSH(&loader->events, is_wanted ? profile_add_event(profile, event) : NO_ID);
        if (profile->events.count > UINT16_MAX)
            reject(loader, COLUMN_EVENT_NAME);
    }
}

static void read_threads(struct loader *loader)
{
    EACH_ROW (loader, COLUMN_THREAD_INPUT) {
        struct profile_thread thread = {
            .input = next_id(loader, COLUMN_THREAD_INPUT, &loader->inputs),
            .pid = stored_id_decode(next(loader, COLUMN_THREAD_PID)),
            .tid = stored_id_decode(next(loader, COLUMN_THREAD_TID)),
            .name = next_string(loader, COLUMN_THREAD_NAME),
        };
        VECTOR_PUSH(&loader->threads,
                    thread.input == NO_ID ? NO_ID : profile_add_thread(loader->profile, thread));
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

static void read_objects(struct loader *loader)
{
    VECTOR_PUSH(&loader->objects, NO_ID);
    EACH_ROW (loader, COLUMN_OBJECT_PATH) {
        struct profile_object object = {
            .path = next_string(loader, COLUMN_OBJECT_PATH),
            .build_id = parse_build_id(next_text(loader, COLUMN_OBJECT_BUILD_ID)),
            .load_bias = next(loader, COLUMN_OBJECT_LOAD_BIAS),
        };
        VECTOR_PUSH(&loader->objects, profile_add_object(loader->profile, &object));
    }
}

/* The enum value that the next row names. A word that a later reflame added gives value 0. */
#define NEXT_WORD(loader, column, name_of, count)             \
    ({                                                        \
        const char *word_ = next_text(loader, column);        \
        unsigned value_ = (count)-1;                          \
        while (value_ && strcmp(name_of(value_), word_) != 0) \
            value_--;                                         \
        value_;                                               \
    })

static void read_locations(struct loader *loader)
{
    EACH_ROW (loader, COLUMN_LOCATION_NAME) {
        struct location location = {
            .name = next_string(loader, COLUMN_LOCATION_NAME),
            .kind = NEXT_WORD(loader, COLUMN_LOCATION_KIND, frame_kind_name, FRAME_KIND_COUNT),
            .method = NEXT_WORD(loader, COLUMN_LOCATION_METHOD, frame_method_name, METHOD_COUNT),
            .cause = NEXT_WORD(loader, COLUMN_LOCATION_CAUSE, cause_name, CAUSE_COUNT),
            .inlined = next(loader, COLUMN_LOCATION_INLINED),
            .object = next_id(loader, COLUMN_LOCATION_OBJECT, &loader->objects),
            .address = next(loader, COLUMN_LOCATION_ADDRESS),
            .function_offset = next(loader, COLUMN_LOCATION_OFFSET),
            .file = next_string(loader, COLUMN_LOCATION_FILE),
            .line = next(loader, COLUMN_LOCATION_LINE),
        };
        /* Root frames are made anew from each entry's event and thread. */
        bool is_root = next(loader, COLUMN_LOCATION_ROOT);
        bool is_left_out = is_root || (location.inlined && loader->options->no_inline);
        if (!is_root && !location.name)
            reject(loader, COLUMN_LOCATION_NAME);
        VECTOR_PUSH(&loader->locations,
                    is_left_out ? NO_ID : profile_add_location(loader->profile, &location));
    }
}

static void read_nodes(struct loader *loader)
{
    uint64_t locations_used = 0;
    VECTOR_PUSH(&loader->stacks, EMPTY_STACK);
    EACH_ROW (loader, COLUMN_NODE_CALLER) {
        uint64_t caller = loader->stacks.count - next(loader, COLUMN_NODE_CALLER);
        uint64_t number = next(loader, COLUMN_NODE_LOCATION) ?: ++locations_used;
        stack_id stack = look_up(loader, COLUMN_NODE_CALLER, &loader->stacks, caller);
        uint32_t location = look_up(loader, COLUMN_NODE_LOCATION, &loader->locations, number - 1);
        if (location != NO_ID && stack != NO_ID)
            stack = stack_tree_push(&loader->profile->stacks, stack, location);
        VECTOR_PUSH(&loader->stacks, stack);
    }
}

static void read_entries(struct loader *loader)
{
    uint64_t node = 0;
    EACH_ROW (loader, COLUMN_ENTRY_NODE) {
        node += zigzag_decode(next(loader, COLUMN_ENTRY_NODE));
        uint32_t event = next_id(loader, COLUMN_ENTRY_EVENT, &loader->events);
        struct profile_entry entry = {
            .stack = look_up(loader, COLUMN_ENTRY_NODE, &loader->stacks, node),
            .thread = next_id(loader, COLUMN_ENTRY_THREAD, &loader->threads),
            .event = event,
            .flags = next(loader, COLUMN_ENTRY_FLAGS) & STORED_FLAGS,
            .weight = next(loader, COLUMN_ENTRY_WEIGHT),
            .samples = next(loader, COLUMN_ENTRY_SAMPLES),
        };
        if (loader->counts_samples)
            entry.weight = entry.samples;
        bool is_left_out = entry.stack == NO_ID || entry.thread == NO_ID || event == NO_ID;
        VECTOR_PUSH(&loader->entries,
                    is_left_out ? NO_ID : profile_add_entry(loader->profile, &entry));
    }
}

static void read_samples(struct loader *loader)
{
    uint64_t time = 0;
    EACH_ROW (loader, COLUMN_SAMPLE_ENTRY) {
        time += zigzag_decode(next(loader, COLUMN_SAMPLE_TIME));
        struct profile_sample sample = {
            .time = time,
            .weight = next(loader, COLUMN_SAMPLE_WEIGHT),
            .entry = next_id(loader, COLUMN_SAMPLE_ENTRY, &loader->entries),
            .cpu = stored_id_decode(next(loader, COLUMN_SAMPLE_CPU)),
        };
        if (loader->counts_samples)
            sample.weight = 1;
        if (sample.entry != NO_ID)
            VECTOR_PUSH(&loader->profile->samples, sample);
    }
}

static struct error *load(struct loader *loader, struct bytes unpacked)
{
    TRY(column_reader_open(&loader->columns, unpacked));
    read_strings(loader);
    read_header(loader);
    read_inputs(loader);
    read_events(loader);
    read_threads(loader);
    read_objects(loader);
    read_locations(loader);
    read_nodes(loader);
    read_entries(loader);
    if (loader->profile->keep_samples)
        read_samples(loader);
    TRY(column_reader_check(&loader->columns));
    if (loader->bad_column)
        return error_create(ERROR_CORRUPT, "column %s is damaged", loader->bad_column);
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
    CLEANUP(loader_free)
    struct loader after = {.options = options, .profile = profile, .file_name = input_name};
    TRY(error_prefix(load(&after, unpacked), "its profile cannot be read"));
    if (wants_one_event(options) && !has_any(&after.events))
        return error_create(ERROR_NOT_FOUND,
                            "has no event %s; without --event, it gives those "
                            "that it shows",
                            options->event);
    write_format(naming, "%s ", profile_text(profile, after.naming));
    if (after.has_baseline && options->first_column) {
        CLEANUP(loader_free)
        struct loader before = {.options = options,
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
