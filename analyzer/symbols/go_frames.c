#include "analyzer/symbols/go_frames.h"

void go_lookup_free(struct go_lookup *lookup)
{
    go_function_frames_free(&lookup->function);
}

static bool move_to(struct go_lookup *lookup, uint64_t address)
{
    const struct go_functions *table = lookup->table;
    while (lookup->next < table->count && go_function_range(table, lookup->next).end <= address)
        lookup->next++;
    if (lookup->next < table->count &&
        range_contains(go_function_range(table, lookup->next), address))
        go_function_frames_read(table, lookup->next++, &lookup->function);
    return range_contains(lookup->function.range, address);
}

bool add_go_frames(struct go_lookup *lookup, uint64_t address, struct arena *arena,
                   struct resolved_address *result)
{
    struct object_frame found[GO_MAX_FRAMES];
    size_t count = move_to(lookup, address) ? go_frames_at(&lookup->function, address, found) : 0;
    if (!count)
        return false;
    /* Up to Go 1.20, only DWARF spells out the type arguments of a generic function. */
    for (size_t i = 0; lookup->has_dwarf && i + 1 < count; i++)
        if (strstr(found[i].name, "[...]"))
            return false;
    size_t kept = lookup->options->no_inline ? 1 : count;
    struct object_frame *frames = arena_alloc(arena, kept * sizeof *frames);
    for (size_t i = 0; i < kept; i++) {
        struct object_frame frame = found[count - 1 - i];
        bool has_line = lookup->options->lines && frame.file;
        frames[i] = (struct object_frame){
            .name = i ? arena_strdup(arena, frame.name) : result->frames->name,
            .file = has_line ? arena_strdup(arena, frame.file) : NULL,
            .line = has_line ? frame.line : 0,
            .inlined = frame.inlined,
        };
    }
    result->frames = frames;
    result->frame_count = kept;
    return true;
}
