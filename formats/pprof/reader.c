#include "formats/pprof/reader.h"

#include "formats/event_name.h"
#include "formats/pprof/locations.h"
#include "formats/text/event_outcome.h"

enum {
    MAX_TYPE_NAME = 256 /* Of a type that has a count of samples beside it. */
};

/* A sample type that is read. */
struct chosen_type {
    size_t weight_at;
    size_t samples_at; /* Where the number of samples is among the values, or SIZE_MAX. */
    uint32_t event;
    uint64_t total;
};

struct pprof_reader {
    struct pprof_tables tables;
    struct pprof_locations locations;
    const struct text_options *options;
    struct profile *profile;
    uint32_t input;
    VECTOR(string_id) type_names; /* In the profile. */
    VECTOR(struct chosen_type) chosen;

    /* Of the sample that is being read. */
    VECTOR(uint64_t) location_ids, values;
};

static void pprof_reader_free(struct pprof_reader *reader)
{
    pprof_tables_free(&reader->tables);
    pprof_locations_free(&reader->locations);
    VECTOR_FREE(&reader->type_names);
    VECTOR_FREE(&reader->chosen);
    VECTOR_FREE(&reader->location_ids);
    VECTOR_FREE(&reader->values);
}

static string_id intern_string(struct pprof_reader *reader, uint64_t index)
{
    return pprof_intern(&reader->tables, index, reader->profile);
}

static const char *type_name(const struct pprof_reader *reader, size_t index)
{
    return profile_text(reader->profile, reader->type_names.items[index]);
}

static size_t find_type(const struct pprof_reader *reader, const char *name)
{
    string_id id = string_pool_find(&reader->profile->strings, name, strlen(name));
    for (size_t i = 0; id && i < reader->type_names.count; i++) {
        if (reader->type_names.items[i] == id)
            return i;
    }
    return SIZE_MAX;
}

/* A CPU profile counts its samples in the type "samples", or for Node.js "sample". `reflame export
 * --event all` has "EVENT_samples" for each event. */
static size_t find_sample_counts(const struct pprof_reader *reader, size_t index)
{
    AUTO_FREE char *own = mem_format("%.*s_samples", MAX_TYPE_NAME, type_name(reader, index));
    size_t found = find_type(reader, own);
    found = found != SIZE_MAX ? found : find_type(reader, "samples");
    return found != SIZE_MAX ? found : find_type(reader, "sample");
}

static string_id intern_unit(struct pprof_reader *reader, size_t index)
{
    struct pprof_tables *tables = &reader->tables;
    uint64_t unit = pprof_numbers(tables, tables->sample_types.items[index]).of[TYPE_UNIT];
    if (span_equals(pprof_string(tables, unit), "nanoseconds"))
        return profile_intern(reader->profile, "ns");
    if (!span_equals(pprof_string(tables, unit), "count"))
        return intern_string(reader, unit);
    struct bytes stem = event_name_stem(type_name(reader, index));
    return string_pool_add(&reader->profile->strings, (const char *)stem.data, stem.size);
}

static struct error *choose_type(struct pprof_reader *reader, size_t index)
{
    size_t samples_at = find_sample_counts(reader, index);
    bool counts_samples = reader->options->count_samples && samples_at != SIZE_MAX;
    struct profile_event event = {
        .name = reader->type_names.items[index],
        .unit = counts_samples ? profile_intern(reader->profile, "samples")
                               : intern_unit(reader, index),
    };
    const char *unit = profile_text(reader->profile, event.unit);
    if (reader->options->count_samples && !counts_samples &&
        (strcmp(unit, "ns") == 0 || strcmp(unit, "bytes") == 0))
        return error_create(ERROR_UNSUPPORTED,
                            "it gives %s in %s, with no count of samples for --weight samples",
                            type_name(reader, index), unit);
    /* `reflame export` gives this name to counts that have none. */
    if (strcmp(type_name(reader, index), "weight") == 0)
        event = (struct profile_event){0};
    VECTOR_PUSH(&reader->chosen,
                (struct chosen_type){.weight_at = counts_samples ? samples_at : index,
                                     .samples_at = samples_at,
                                     .event = profile_add_event(reader->profile, event)});
    return NULL;
}

/* The default is the one that the profile names, or else the last, as in pprof. */
static struct error *choose_types(struct pprof_reader *reader, const char *name)
{
    struct pprof_tables *tables = &reader->tables;
    VECTOR_EACH (type, &tables->sample_types)
        VECTOR_PUSH(&reader->type_names,
                    intern_string(reader, pprof_numbers(tables, *type).of[TYPE_NAME]));
    const char *wanted = reader->options->event;
    bool wants_all = wanted && strcmp(wanted, "all") == 0;
    size_t count = reader->type_names.count;
    size_t one =
        find_type(reader, wanted
                              ?: profile_text(reader->profile,
                                              intern_string(reader, tables->default_sample_type)));
    for (size_t i = 0; wanted && one == SIZE_MAX && i < count; i++)
        one = event_name_matches(wanted, type_name(reader, i)) ? i : one;
    one = !wanted && one == SIZE_MAX ? count - 1 : one;

    AUTO_FREE bool *counts_for_another = NEW_ARRAY(bool, count);
    for (size_t i = 0; i < count; i++) {
        size_t samples_at = find_sample_counts(reader, i);
        if (samples_at != SIZE_MAX && samples_at != i)
            counts_for_another[samples_at] = true;
    }
    CLEANUP(string_pool_free) struct string_pool others = {0};
    for (size_t i = 0; i < count; i++) {
        if (i != one && counts_for_another[i])
            continue;
        if (wants_all || i == one)
            TRY(error_prefix(choose_type(reader, i), "%s", name));
        else
            string_pool_add_text(&others, type_name(reader, i));
    }
    struct event_outcome outcome = {
        .input = name,
        .chosen = one < count ? type_name(reader, one) : "",
        .is_found = reader->chosen.count,
        .others = &others,
    };
    return report_event_choice(&outcome, reader->options);
}

/* The labels that reflame, Parca, Pyroscope and Datadog give to a sample's thread. */
static void read_label(struct pprof_reader *reader, struct bytes message,
                       struct profile_thread *thread)
{
    struct pprof_numbers label = pprof_numbers(&reader->tables, message);
    struct span key = pprof_string(&reader->tables, label.of[LABEL_KEY]);
    if (span_equals(key, "thread") || span_equals(key, "thread_name") ||
        span_equals(key, "thread name") || (span_equals(key, "comm") && !thread->name)) {
        thread->name = intern_string(reader, label.of[LABEL_TEXT]);
        return;
    }
    uint64_t number = label.of[LABEL_NUMBER];
    if (label.of[LABEL_TEXT] &&
        !span_to_decimal(pprof_string(&reader->tables, label.of[LABEL_TEXT]), &number))
        return;
    if ((int64_t)number != (int32_t)number)
        return;
    if (span_equals(key, "pid"))
        thread->pid = (int32_t)number;
    else if (span_equals(key, "tid") || span_equals(key, "thread_id") ||
             span_equals(key, "thread id"))
        thread->tid = (int32_t)number;
}

static struct error *too_deep(void)
{
    return error_create(ERROR_UNSUPPORTED, TOO_DEEP);
}

/* A list of numbers may be packed into one field, or have a field for each. */
static struct error *parse_sample(struct pprof_reader *reader, struct bytes message,
                                  struct profile_thread *thread)
{
    reader->location_ids.count = reader->values.count = 0;
    struct cursor cursor = cursor_over(message, false);
    for (struct wire_field field; wire_next(&cursor, &field);) {
        if (field.number == SAMPLE_LABEL)
            read_label(reader, field.bytes, thread);
        if (field.number > SAMPLE_VALUES)
            continue;
        __auto_type list = field.number == SAMPLE_VALUES ? &reader->values : &reader->location_ids;
        struct cursor numbers = cursor_over(field.bytes, false);
        while (cursor_left(&numbers) && list->count <= MAX_STACK_DEPTH)
            VECTOR_PUSH(list, cursor_uleb(&numbers));
        if (numbers.failed)
            cursor_fail(&cursor);
    }
    if (cursor.failed || reader->values.count != reader->type_names.count)
        reader->tables.damage =
            reader->tables.damage ?: "a sample does not have a value for each type";
    return reader->location_ids.count > MAX_STACK_DEPTH ? too_deep() : NULL;
}

static struct error *intern_stack(struct pprof_reader *reader, stack_id *stack)
{
    size_t depth = 0;
    *stack = EMPTY_STACK;
    for (size_t i = reader->location_ids.count; i--;) {
        struct range frames =
            pprof_location_frames(&reader->locations, reader->location_ids.items[i]);
        if (reader->locations.is_too_deep)
            return error_create(ERROR_UNSUPPORTED,
                                "a location has more inlined functions than the limit of %d",
                                PPROF_MAX_INLINE_DEPTH);
        if ((depth += frames.end - frames.start) > MAX_STACK_DEPTH)
            return too_deep();
        while (frames.end > frames.start)
            *stack = stack_tree_push(&reader->profile->stacks, *stack,
                                     reader->locations.frames.items[--frames.end]);
    }
    return NULL;
}

static stack_id unknown_stack(struct profile *profile)
{
    struct location location = {
        .object = NO_ID, .name = profile_intern(profile, NAME_UNKNOWN), .kind = FRAME_UNKNOWN};
    return stack_tree_push(&profile->stacks, EMPTY_STACK, profile_add_location(profile, &location));
}

static struct error *read_sample(struct pprof_reader *reader, struct bytes message)
{
    struct profile_thread thread = {
        .input = reader->input, .pid = NOT_RECORDED, .tid = NOT_RECORDED};
    TRY(parse_sample(reader, message, &thread));
    if (reader->tables.damage)
        return NULL;
    struct profile_entry entry = {.thread = NO_ID};
    VECTOR_EACH (type, &reader->chosen) {
        int64_t weight = (int64_t)reader->values.items[type->weight_at];
        int64_t samples =
            type->samples_at == SIZE_MAX ? 0 : (int64_t)reader->values.items[type->samples_at];
        if (weight < 0)
            return error_create(ERROR_UNSUPPORTED,
                                "it has negative values, as a difference of profiles does; give "
                                "the two profiles to `reflame diff`");
        if (!weight)
            continue;
        if (__builtin_add_overflow(type->total, weight, &type->total))
            return error_create(ERROR_UNSUPPORTED, "its values add up to more than 64 bits hold");
        if (entry.thread == NO_ID) {
            TRY(intern_stack(reader, &entry.stack));
            entry.stack = entry.stack || thread.name ? entry.stack : unknown_stack(reader->profile);
            entry.thread = profile_add_thread(reader->profile, thread);
        }
        entry.event = type->event;
        entry.weight = weight;
        entry.samples = samples < 0 ? 0 : samples;
        profile_add_entry(reader->profile, &entry);
    }
    return NULL;
}

static struct error *read_samples(struct pprof_reader *reader)
{
    struct cursor cursor = cursor_over(reader->tables.file, false);
    for (struct wire_field field; !reader->tables.damage && wire_next(&cursor, &field);) {
        if (field.number == PROFILE_SAMPLE)
            TRY(read_sample(reader, field.bytes));
    }
    if (reader->tables.damage)
        return error_create(ERROR_CORRUPT, "the pprof profile is cut short or damaged: %s",
                            reader->tables.damage);
    return NULL;
}

struct error *pprof_read(struct input *input, const struct text_options *options,
                         struct profile *profile)
{
    const char *name = input_name(input);
    struct bytes file;
    TRY(input_read_all(input, &file));
    CLEANUP(pprof_reader_free)
    struct pprof_reader reader = {
        .locations = {.tables = &reader.tables, .options = options, .profile = profile},
        .options = options,
        .profile = profile,
        .input = profile->inputs.count,
    };
    TRY(error_prefix(pprof_tables_read(&reader.tables, file), "%s", name));
    VECTOR_PUSH(&profile->inputs, (struct profile_input){.name = profile_intern(profile, name)});
    TRY(choose_types(&reader, name));
    return error_prefix(read_samples(&reader), "%s", name);
}
