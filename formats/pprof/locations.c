#include "formats/pprof/locations.h"

#include <limits.h>

#include "formats/text/folded.h"
#include "formats/text/script_names.h"

void pprof_locations_free(struct pprof_locations *locations)
{
    map_free(&locations->known);
    VECTOR_FREE(&locations->frames);
    map_free(&locations->names);
    writer_free(&locations->name);
}

/* Sets the object. Its address becomes an offset in the file, as in `perf script`, so that the
 * locations of several processes agree. Gives the path. Like pprof, it accepts a missing mapping.
 */
static struct span place_in_mapping(struct pprof_locations *locations, uint64_t id,
                                    struct location *location)
{
    struct pprof_tables *tables = locations->tables;
    if (!id || !map_find(&tables->mappings, id))
        return span_of("");
    struct pprof_numbers mapping = pprof_numbers(tables, pprof_find(tables, &tables->mappings, id));
    struct span path = pprof_string(tables, mapping.of[MAPPING_PATH]);
    if (span_is_empty(path) || span_length(path) > PATH_MAX)
        return span_of("");
    struct profile_object object = {
        .path = pprof_intern(tables, mapping.of[MAPPING_PATH], locations->profile),
        .build_id = span_to_build_id(pprof_string(tables, mapping.of[MAPPING_BUILD_ID])),
    };
    location->object = profile_add_object(locations->profile, &object);
    if (location->address >= mapping.of[MAPPING_START] && (int64_t)location->address >= 0)
        location->address += mapping.of[MAPPING_OFFSET] - mapping.of[MAPPING_START];
    return path;
}

static string_id make_name(struct pprof_locations *locations, const struct script_frame *frame,
                           enum frame_kind kind)
{
    locations->name.size = 0;
    write_script_name(&locations->name, frame, kind, locations->options);
    return profile_intern(locations->profile, writer_text(&locations->name));
}

/* `line` is empty for a location that has none. */
static void add_frame(struct pprof_locations *locations, struct location location, struct span path,
                      struct bytes line)
{
    struct pprof_tables *tables = locations->tables;
    struct pprof_numbers numbers = pprof_numbers(tables, line), function = {0};
    if (numbers.of[LINE_FUNCTION])
        function = pprof_numbers(tables,
                                 pprof_find(tables, &tables->functions, numbers.of[LINE_FUNCTION]));
    uint64_t name = function.of[FUNCTION_NAME] ?: function.of[FUNCTION_SYSTEM_NAME];
    struct script_frame frame = {
        .address = location.address, .symbol = pprof_string(tables, name), .object = path};
    location.kind = script_frame_kind(&frame);
    if (span_is_empty(path) && location.kind == FRAME_PROGRAM)
        location.kind = folded_frame_kind(frame.symbol);
    if (span_is_empty(frame.symbol) || span_equals(frame.symbol, NAME_UNKNOWN)) {
        location.name = make_name(locations, &frame, location.kind);
    } else {
        union map_value *known =
            map_insert(&locations->names, name * FRAME_KIND_COUNT + location.kind);
        known->number = known->number ?: make_name(locations, &frame, location.kind) + 1ULL;
        location.name = known->number - 1;
    }
    if (locations->options->lines && numbers.of[LINE_NUMBER] &&
        numbers.of[LINE_NUMBER] <= UINT32_MAX) {
        location.file = pprof_intern(tables, function.of[FUNCTION_FILE], locations->profile);
        location.line = location.file ? numbers.of[LINE_NUMBER] : 0;
    }
    VECTOR_PUSH(&locations->frames, profile_add_location(locations->profile, &location));
}

static void add_frames(struct pprof_locations *locations, struct bytes message)
{
    struct pprof_numbers numbers = pprof_numbers(locations->tables, message);
    struct location location = {.address = numbers.of[LOCATION_ADDRESS], .object = NO_ID};
    struct span path = place_in_mapping(locations, numbers.of[LOCATION_MAPPING], &location);
    /* Each line but the last is inlined into the next. */
    struct bytes line = {0};
    struct cursor cursor = cursor_over(message, false);
    size_t count = 0;
    for (struct wire_field field; wire_next(&cursor, &field);) {
        if (field.number != LOCATION_LINE)
            continue;
        if (++count > PPROF_MAX_INLINE_DEPTH) {
            locations->is_too_deep = true;
            break;
        }
        location.inlined = true;
        if (count > 1 && !locations->options->no_inline)
            add_frame(locations, location, path, line);
        line = field.bytes;
    }
    location.inlined = false;
    add_frame(locations, location, path, line);
}

struct range pprof_location_frames(struct pprof_locations *locations, uint64_t id)
{
    union map_value *known = map_insert(&locations->known, id);
    if (!known->number) {
        uint64_t start = locations->frames.count;
        add_frames(locations, pprof_find(locations->tables, &locations->tables->locations, id));
        known->number = start << 32 | (locations->frames.count - start);
    }
    return (struct range){known->number >> 32, (known->number >> 32) + (uint32_t)known->number};
}
