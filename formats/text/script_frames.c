#include "formats/text/script_frames.h"

#include "formats/text/script_names.h"

void script_frames_free(struct script_frames *frames)
{
    string_pool_free(&frames->lines);
    VECTOR_FREE(&frames->locations_of_line);
    VECTOR_FREE(&frames->known);
    VECTOR_FREE(&frames->sample);
    writer_free(&frames->name);
}

static void add_line(struct script_frames *frames, string_id line)
{
    struct range locations = frames->locations_of_line.items[line - 1];
    for (uint64_t i = locations.start; i < locations.end; i++)
        VECTOR_PUSH(&frames->sample, (struct sample_frame){.known = i});
}

bool script_frames_add_known(struct script_frames *frames, struct span line)
{
    string_id id = string_pool_find(&frames->lines, line.start, span_length(line));
    if (id)
        add_line(frames, id);
    return id;
}

static uint32_t add_object(struct profile *profile, struct span path)
{
    struct profile_object object = {
        .path = string_pool_add(&profile->strings, path.start, span_length(path))};
    return profile_add_object(profile, &object);
}

static void learn_frame(struct script_frames *frames, struct script_frame frame)
{
    struct profile *profile = frames->profile;
    /* What perf 6.19 prints for the user part of a deferred call chain that never came. */
    if (span_equals(frame.symbol, "(cookie)") ||
        (span_is_empty(frame.symbol) && span_equals(frame.object, "cookie")))
        frame = (struct script_frame){.symbol = span_of(NAME_TRUNCATED), .object = span_of("")};
    bool inlined = span_equals(frame.object, "inlined");
    if (inlined || span_equals(frame.object, NAME_UNKNOWN))
        frame.object.start = frame.object.end;
    struct location location = {
        .address = frame.address,
        .object = span_is_empty(frame.object) ? NO_ID : add_object(profile, frame.object),
        .function_offset = frame.offset <= UINT32_MAX ? frame.offset : 0,
        .kind = script_frame_kind(&frame),
    };
    size_t limit = frames->known.count + MAX_STACK_DEPTH; /* The reader refuses one more. */
    for (bool is_host = false; !is_host && frames->known.count <= limit;) {
        struct script_frame part = frame;
        is_host = location.kind != FRAME_JIT || !take_jit_inline(&frame.symbol, &part.symbol);
        frames->name.size = 0;
        write_script_name(&frames->name, &part, location.kind, frames->options);
        location.name = profile_intern(profile, writer_text(&frames->name));
        location.inlined = inlined || !is_host;
        VECTOR_PUSH(
            &frames->known,
            (struct known_location){.location = location, .id = NO_ID, .lacks_object = inlined});
    }
}

void script_frames_add_new(struct script_frames *frames, struct span line,
                           struct script_frame frame)
{
    size_t first = frames->known.count;
    learn_frame(frames, frame);
    VECTOR_PUSH(&frames->locations_of_line, (struct range){first, frames->known.count});
    add_line(frames, string_pool_add(&frames->lines, line.start, span_length(line)));
}

bool script_frames_add(struct script_frames *frames, struct span line)
{
    struct script_frame frame;
    if (script_frames_add_known(frames, line))
        return true;
    if (!parse_script_frame(line, &frame))
        return false;
    script_frames_add_new(frames, line, frame);
    return true;
}

void script_frames_add_source(struct script_frames *frames, const struct script_source *source)
{
    if (!frames->sample.count)
        return;
    struct sample_frame *frame = &VECTOR_LAST(&frames->sample);
    frame->inlined_by_source = source->inlined;
    if (frames->options->lines && source->line) {
        frame->file = string_pool_add(&frames->profile->strings, source->file.start,
                                      span_length(source->file));
        frame->line = source->line;
    }
}

void script_frames_add_mark(struct script_frames *frames, const char *name)
{
    AUTO_FREE char *line = mem_format("\t0 %s", name);
    script_frames_add(frames, span_of(line));
}

/* perf names no object for an inlined frame: it is that of its host, the frame outside it with the
 * same address. Where there is none, perf has marked the host itself as inlined. */
static void place_inline(struct location *location, const struct location *caller)
{
    location->inlined = caller && caller->address == location->address;
    if (location->inlined) {
        location->object = caller->object;
        location->kind = caller->kind;
    }
}

stack_id script_frames_intern(struct script_frames *frames)
{
    struct profile *profile = frames->profile;
    stack_id stack = EMPTY_STACK;
    for (size_t i = frames->sample.count; i--;) {
        const struct sample_frame *frame = &frames->sample.items[i];
        struct known_location *known = &frames->known.items[frame->known];
        bool lacks_object = known->lacks_object || frame->inlined_by_source;
        bool is_plain = !lacks_object && !frame->file;
        uint32_t id = is_plain ? known->id : NO_ID;
        if (id == NO_ID) {
            struct location location = known->location;
            location.file = frame->file;
            location.line = frame->line;
            if (lacks_object)
                place_inline(&location, stack ? profile_leaf(profile, stack) : NULL);
            if (location.inlined && frames->options->no_inline)
                continue;
            id = profile_add_location(profile, &location);
            known->id = is_plain ? id : known->id;
        }
        stack = stack_tree_push(&profile->stacks, stack, id);
    }
    return stack;
}

void script_frames_clear(struct script_frames *frames)
{
    frames->sample.count = 0;
}
