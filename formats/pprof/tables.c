#include "formats/pprof/tables.h"

enum {
    /* Of strings, locations, functions and mappings together. A fleet's merged profile has a few
     * million. Each takes about 30 bytes of memory, and as few as 2 of the file. */
    MAX_TABLE_ENTRIES = 1 << 25,
    MAX_SAMPLE_TYPES = 1024,
    MAX_FILE_SIZE = INT32_MAX, /* That of any Protocol Buffers message. */
    FIELDS_THAT_CONVINCE = 3,
};

static bool is_message(uint64_t number)
{
    return number < PROFILE_STRING || number == PROFILE_PERIOD_TYPE;
}

static bool is_well_formed(struct bytes message)
{
    struct cursor cursor = cursor_over(message, false);
    struct wire_field field;
    while (wire_next(&cursor, &field)) {
        if (field.number > PROFILE_LAST_FIELD ||
            (field.type != WIRE_VARINT && field.type != WIRE_BYTES))
            return false;
    }
    return !cursor.failed;
}

static bool fits_schema(const struct wire_field *field)
{
    if (is_message(field->number) || field->number == PROFILE_STRING)
        return field->type == WIRE_BYTES;
    return field->type == WIRE_VARINT || field->number == PROFILE_COMMENT ||
           field->number > PROFILE_LAST_FIELD;
}

/* A sample's tag is a control code, and so is the first tag inside the other messages. The first
 * string is always empty. */
static bool is_unlike_text(const struct wire_field *field)
{
    if (!field->bytes.size)
        return field->number == PROFILE_STRING;
    return field->number == PROFILE_SAMPLE ||
           (is_message(field->number) && *field->bytes.data < ' ' && *field->bytes.data != '\n');
}

bool pprof_is_profile(struct bytes start)
{
    struct cursor cursor = cursor_over(start, false);
    struct wire_field field;
    size_t convincing = 0;
    while (convincing < FIELDS_THAT_CONVINCE && wire_next(&cursor, &field)) {
        if (field.number > PROFILE_LAST_FIELD || !fits_schema(&field) ||
            (is_message(field.number) && !is_well_formed(field.bytes)))
            return false;
        convincing += is_unlike_text(&field) || (convincing && field.number == PROFILE_STRING);
    }
    return convincing >= FIELDS_THAT_CONVINCE;
}

/* Checks the top level and the limits, before anything is allocated. */
static struct error *check_fields(struct bytes file)
{
    if (file.size > MAX_FILE_SIZE)
        return error_create(ERROR_UNSUPPORTED, "the pprof profile is over the limit of 2 GiB");
    size_t entries = 0, types = 0;
    struct cursor cursor = cursor_over(file, false);
    struct wire_field field;
    for (size_t at = 0; cursor_left(&cursor); at = cursor.offset) {
        if (!wire_next(&cursor, &field) || !fits_schema(&field))
            return error_create(ERROR_CORRUPT,
                                "the pprof profile is cut short or damaged at byte %zu", at);
        entries += field.number >= PROFILE_MAPPING && field.number <= PROFILE_STRING;
        types += field.number == PROFILE_SAMPLE_TYPE;
        if (entries > MAX_TABLE_ENTRIES || types > MAX_SAMPLE_TYPES)
            return error_create(ERROR_UNSUPPORTED,
                                "the pprof profile has more than the limit of %d %s",
                                types > MAX_SAMPLE_TYPES ? MAX_SAMPLE_TYPES : MAX_TABLE_ENTRIES,
                                types > MAX_SAMPLE_TYPES ? "sample types" : "names and locations");
    }
    return NULL;
}

/* False if the id is taken. A message's place in the file fits in one number. */
static bool add_message(struct pprof_tables *tables, struct map *table, struct bytes message)
{
    _Static_assert((int)MAPPING_ID == LOCATION_ID && (int)MAPPING_ID == FUNCTION_ID, "one field");
    union map_value *place = map_insert(table, pprof_numbers(tables, message).of[MAPPING_ID]);
    bool is_new = !place->number;
    place->number = (uint64_t)(message.data - tables->file.data) << 32 | message.size;
    return is_new;
}

struct error *pprof_tables_read(struct pprof_tables *tables, struct bytes file)
{
    TRY(check_fields(file));
    tables->file = file;
    struct cursor cursor = cursor_over(file, false);
    for (struct wire_field field; wire_next(&cursor, &field);) {
        struct map *table = field.number == PROFILE_MAPPING    ? &tables->mappings
                            : field.number == PROFILE_LOCATION ? &tables->locations
                            : field.number == PROFILE_FUNCTION ? &tables->functions
                                                               : NULL;
        /* Two profiles in a row are one well-formed message, in which every name is wrong. */
        if (table && !add_message(tables, table, field.bytes))
            return error_create(ERROR_CORRUPT,
                                "the pprof profile uses an id twice, as profiles joined with `cat` "
                                "do; to sum profiles, name each as an input of its own");
        if (field.number == PROFILE_SAMPLE_TYPE)
            VECTOR_PUSH(&tables->sample_types, field.bytes);
        else if (field.number == PROFILE_STRING)
            VECTOR_PUSH(&tables->strings,
                        (struct pprof_string){
                            .offset = field.bytes.data - file.data,
                            .length = field.bytes.size ? strnlen((const char *)field.bytes.data,
                                                                 field.bytes.size)
                                                       : 0});
        else if (field.number == PROFILE_DEFAULT_SAMPLE_TYPE)
            tables->default_sample_type = field.value;
    }
    if (!tables->sample_types.count || !tables->strings.count)
        return error_create(ERROR_CORRUPT,
                            "the pprof profile is cut short or damaged: it has no %s",
                            tables->strings.count ? "sample types" : "strings");
    return NULL;
}

void pprof_tables_free(struct pprof_tables *tables)
{
    VECTOR_FREE(&tables->sample_types);
    VECTOR_FREE(&tables->strings);
    map_free(&tables->mappings);
    map_free(&tables->locations);
    map_free(&tables->functions);
}

struct pprof_numbers pprof_numbers(struct pprof_tables *tables, struct bytes message)
{
    struct pprof_numbers numbers = {0};
    struct cursor cursor = cursor_over(message, false);
    for (struct wire_field field; wire_next(&cursor, &field);) {
        if (field.number < COUNT_OF(numbers.of))
            numbers.of[field.number] = field.value;
    }
    if (cursor.failed)
        tables->damage = tables->damage ?: "a message ends too early";
    return numbers;
}

struct bytes pprof_find(struct pprof_tables *tables, const struct map *table, uint64_t id)
{
    const union map_value *place = map_find(table, id);
    if (place)
        return bytes_slice(tables->file, place->number >> 32, (uint32_t)place->number);
    tables->damage = tables->damage ?: "it refers to a location or a function that it lacks";
    return (struct bytes){0};
}

struct span pprof_string(struct pprof_tables *tables, uint64_t index)
{
    if (index >= tables->strings.count) {
        tables->damage = tables->damage ?: "it refers to a string that it lacks";
        return span_of("");
    }
    struct pprof_string string = tables->strings.items[index];
    const char *text = (const char *)tables->file.data + string.offset;
    return (struct span){text, text + string.length};
}

string_id pprof_intern(struct pprof_tables *tables, uint64_t index, struct profile *profile)
{
    struct span text = pprof_string(tables, index);
    if (span_is_empty(text))
        return 0;
    string_id *id = &tables->strings.items[index].id;
    return *id = *id ?: string_pool_add(&profile->strings, text.start, span_length(text));
}
