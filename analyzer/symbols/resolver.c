#include "analyzer/symbols/resolver.h"

#include "analyzer/symbols/debug_frames.h"
#include "analyzer/symbols/go_frames.h"
#include "base/parallel.h"
#include "formats/elf/plt.h"

enum {
    ADDRESSES_PER_TASK = 2048 /* About a millisecond of searching and demangling. */
};

struct symbol_lookup {
    const struct function_table *table;
    const uint64_t *addresses;
    size_t count;
    const struct resolver_options *options;
    struct resolution *resolution;
};

static void name_some_from_symbols(void *context, size_t task)
{
    const struct symbol_lookup *lookup = context;
    const struct function_table *table = lookup->table;
    const uint64_t *addresses = lookup->addresses;
    const struct resolver_options *options = lookup->options;
    struct resolution *resolution = lookup->resolution;
    struct arena *arena = &resolution->thread_arenas.items[task];
    CLEANUP(writer_free) struct writer name = {0};
    struct function previous = {0};
    const struct object_frame *unnamed = ARENA_NEW(arena, struct object_frame);
    struct object_frame *frame = NULL;
    size_t end = min_u64((task + 1) * ADDRESSES_PER_TASK, lookup->count);
    for (size_t i = task * ADDRESSES_PER_TASK; i < end; i++) {
        struct function function;
        if (!function_table_find(table, addresses[i], &function) &&
            !function_table_find_plt_section(table, addresses[i], &function)) {
            resolution->addresses[i] =
                (struct resolved_address){.frames = unnamed, .frame_count = 1, .problem = NO_ID};
            continue;
        }
        if (function.alias.name != previous.alias.name ||
            function.range.start != previous.range.start) {
            name.size = 0;
            write_function_name(&name, &function, options->symbol_versions, options->signatures);
            frame = ARENA_NEW(arena, struct object_frame);
            frame->name = arena_strndup(arena, name.data, name.size);
            previous = function;
        }
        resolution->addresses[i] = (struct resolved_address){.function_start = function.range.start,
                                                             .frames = frame,
                                                             .frame_count = 1,
                                                             .problem = NO_ID};
    }
}

static void name_from_symbols(struct symbol_lookup *lookup)
{
    size_t tasks = (lookup->count + ADDRESSES_PER_TASK - 1) / ADDRESSES_PER_TASK;
    for (size_t i = 0; i < tasks; i++)
        VECTOR_PUSH(&lookup->resolution->thread_arenas, (struct arena){0});
    parallel_for(lookup->options->threads, tasks, name_some_from_symbols, lookup);
}

void resolve_addresses(const struct function_table *table, const uint64_t *addresses, size_t count,
                       const struct resolver_options *options, struct resolution *resolution)
{
    *resolution = (struct resolution){.addresses = NEW_ARRAY(struct resolved_address, count)};
    name_from_symbols(&(struct symbol_lookup){.table = table,
                                              .addresses = addresses,
                                              .count = count,
                                              .options = options,
                                              .resolution = resolution});
    const struct elf_image *dwarf = function_table_dwarf(table);
    bool names_only = options->no_inline && !options->lines;
    if (names_only && (!dwarf || function_table_has_locals(table)))
        return;
    CLEANUP(go_lookup_free)
    struct go_lookup go = {
        .table = function_table_go(table), .options = options, .has_dwarf = dwarf};
    AUTO_VECTOR VECTOR(struct wanted_address) wanted = {0};
    for (size_t i = 0; i < count; i++) {
        struct resolved_address *result = &resolution->addresses[i];
        if (result->frames->name &&
            (names_only || add_go_frames(&go, addresses[i], &resolution->arena, result)))
            continue;
        if (dwarf && !plt_section_at(dwarf, addresses[i]))
            VECTOR_PUSH(&wanted,
                        (struct wanted_address){.address = addresses[i], .result = result});
    }
    if (wanted.count)
        add_debug_frames(table, wanted.items, wanted.count, options, resolution);
}
