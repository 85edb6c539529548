#include "analyzer/frame_locations.h"

#include "analyzer/objects/generated.h"
#include "analyzer/site_names.h"
#include "analyzer/unwind/unwind_info.h"
#include "formats/elf/image.h"

enum {
    FRAMES_AHEAD = 8 /* How far loads are started before they are needed. */
};

struct expansion {
    const struct collector *collector;
    struct profile *profile;
    struct site_names names; /* By code. */
    struct map objects;      /* From an object's index to its id in the profile, plus one. */
    struct map strings;      /* From where a name's text is to its id in the profile. */
    struct frame_locations result;
};

static struct range segment_around(const struct elf_image *image, uint64_t address)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const struct elf_segment *segment = &image->segments[i];
        struct range range = {.start = segment->address,
                              .end = add_saturating(segment->address, segment->memory_size)};
        if (segment->type == PT_LOAD && range_contains(range, address))
            return range;
    }
    return (struct range){0};
}

static uint32_t object_id(struct expansion *expansion, const struct site *site)
{
    struct object *object = site->info->object;
    union map_value *id = map_insert(&expansion->objects, object->index);
    if (!id->number) {
        struct profile_object added = {
            .path = profile_intern(expansion->profile, object->path),
            .build_id = object->build_id,
        };
        const struct elf_image *image = object_image(object);
        uint64_t offset;
        if (image && !added.build_id.size)
            added.build_id = image->build_id;
        if (image && elf_image_offset_of_address(image, site->address, &offset)) {
            added.load_bias = site->address - offset;
            added.code = segment_around(image, site->address);
        }
        id->number = profile_add_object(expansion->profile, &added) + 1ULL;
    }
    return id->number - 1;
}

/* The sites of one function share their name's text, so it need not be hashed for each. */
static string_id intern_name(struct expansion *expansion, const char *text)
{
    if (!text)
        return 0;
    union map_value *id = map_insert(&expansion->strings, (uintptr_t)text);
    if (!id->number)
        id->number = profile_intern(expansion->profile, text);
    return id->number;
}

static void add_location(struct expansion *expansion, const struct location *location)
{
    VECTOR_PUSH(&expansion->result.ids, profile_add_location(expansion->profile, location));
}

static void expand(struct expansion *expansion, uint32_t code)
{
    struct profile *profile = expansion->profile;
    const struct coded_frame *coded = &expansion->collector->frames.items[code];
    const struct site *site = coded->site;
    unsigned tag = coded->tag;
    struct location location = {
        .address = site ? site_instruction(site) : 0,
        .object = site && site->info ? object_id(expansion, site) : NO_ID,
    };
    if (location.object != NO_ID)
        location.address = generated_location_address(site->info->object, location.address);
    if (tag >= GAP_TAG) {
        location.name = profile_intern(profile, coded->is_root ? NAME_TRUNCATED : NAME_SKIPPED);
        location.kind = FRAME_GAP;
        location.cause = gap_cause(site, tag - GAP_TAG);
        add_location(expansion, &location);
        return;
    }
    location.method = tag;
    if (location.object == NO_ID) {
        location.name = profile_intern(profile, NAME_UNKNOWN);
        location.kind = FRAME_UNKNOWN;
        location.cause = CAUSE_UNMAPPED_ADDRESS;
        add_location(expansion, &location);
        return;
    }
    const struct named_address *named = &expansion->names.names[code];
    location.function_offset = min_u64(named->offset, UINT32_MAX);
    location.kind = named->kind;
    /* A site that stands for a whole function has no exact address, so no inlines and no line. */
    bool is_vague = site->role == SITE_FUNCTION;
    for (size_t i = 0; i < (is_vague ? 1 : named->frame_count); i++) {
        const struct object_frame *frame = &named->frames[i];
        location.name = intern_name(expansion, frame->name);
        location.file = is_vague ? 0 : intern_name(expansion, frame->file);
        location.line = is_vague ? 0 : frame->line;
        location.inlined = frame->inlined;
        location.cause = frame->inlined ? CAUSE_NONE : named->cause;
        add_location(expansion, &location);
    }
}

struct frame_locations frame_locations_add(const struct collector *collector, const bool *is_used,
                                           const struct analyzer_options *options,
                                           struct profile *profile)
{
    const struct coded_frame *frames = collector->frames.items;
    size_t count = collector->frames.count;
    AUTO_FREE struct site **sites = NEW_ARRAY(struct site *, count);
    for (size_t code = 0; code < count; code++)
        if ((!is_used || is_used[code]) && frames[code].site && frames[code].site->info)
            sites[code] = frames[code].site;
    report_progress(options->reporter, "Naming", 0, 0);
    struct expansion expansion = {.collector = collector, .profile = profile};
    site_names_find(&expansion.names, sites, count, options);

    profile_reserve_locations(profile, count);
    struct frame_locations *result = &expansion.result;
    result->starts = NEW_ARRAY(uint32_t, count + 1);
    for (size_t code = 0; code < count; code++) {
        if (code + FRAMES_AHEAD < count) {
            __builtin_prefetch(frames[code + FRAMES_AHEAD].site);
            __builtin_prefetch(expansion.names.names[code + FRAMES_AHEAD].frames);
        }
        size_t known = profile->locations.count;
        if (!is_used || is_used[code]) {
            expand(&expansion, code);
            result->are_shared |= result->ids.items[result->starts[code]] < known;
        }
        result->starts[code + 1] = result->ids.count;
    }
    site_names_free(&expansion.names);
    map_free(&expansion.objects);
    map_free(&expansion.strings);
    return *result;
}

void frame_locations_free(struct frame_locations *locations)
{
    VECTOR_FREE(&locations->ids);
    free(locations->starts);
}
