#include "analyzer/annotate/positions.h"

#include "base/address_set.h"

struct position_finder {
    struct code_listing *listing;
    struct id_index *frame_index;
    struct unwind_info *info;
    const struct position_query *next, *end; /* Those that have yet to be answered. */
    struct listed_frame sought;
};

static bool frame_matches(const void *key, uint32_t id)
{
    const struct position_finder *finder = key;
    return memcmp(&finder->listing->frames.items[id], &finder->sought, sizeof finder->sought) == 0;
}

/* Returns the innermost frame. */
static uint32_t intern_frames(struct position_finder *finder, const struct named_address *named)
{
    struct code_listing *listing = finder->listing;
    uint32_t id = NO_ID;
    for (const struct object_frame *frame = named->frames;
         frame < named->frames + named->frame_count; frame++) {
        finder->sought = (struct listed_frame){
            .name = string_pool_add_text(&listing->strings, frame->name),
            .file = frame->file ? string_pool_add_text(&listing->strings, frame->file) : 0,
            .line = frame->file ? frame->line : 0,
            .caller = id,
        };
        id =
            id_index_intern(finder->frame_index, hash_bytes(&finder->sought, sizeof finder->sought),
                            frame_matches, finder, listing->frames.count);
        if (id == listing->frames.count)
            VECTOR_PUSH(&listing->frames, finder->sought);
    }
    return id;
}

/* A name such as "[libc.so.6]" stands for a whole object, and says nothing of a target. */
static bool names_a_function(const struct named_address *named)
{
    return !named->cause || strstr(named->frames[0].name, "+0x");
}

static void deliver(void *context, size_t index, const struct named_address *named)
{
    (void)index;
    struct position_finder *finder = context;
    struct code_listing *listing = finder->listing;
    for (uint64_t address = finder->next->address;
         finder->next < finder->end && finder->next->address == address; finder->next++) {
        struct listed_instruction *instruction =
            &listing->instructions.items[finder->next->instruction];
        if (!finder->next->is_target) {
            instruction->frame = intern_frames(finder, named);
        } else if (names_a_function(named)) {
            instruction->target_name =
                string_pool_add_text(&listing->strings, named->frames[0].name);
            instruction->target_offset = min_u64(named->offset, UINT32_MAX);
        }
    }
}

static bool function_start(void *context, uint64_t address, uint64_t *start)
{
    const struct position_finder *finder = context;
    struct range function = {0};
    bool found = unwind_info_function_at(finder->info, address, &function);
    *start = function.start;
    return found;
}

static void name_addresses(struct position_finder *finder, const struct analyzer_options *options,
                           bool are_targets)
{
    AUTO_VECTOR address_set addresses = {0};
    for (const struct position_query *query = finder->next; query < finder->end; query++)
        if (!addresses.count || VECTOR_LAST(&addresses) != query->address)
            VECTOR_PUSH(&addresses, query->address);
    struct naming_request request = {
        .addresses = addresses.items,
        .count = addresses.count,
        .no_inline = are_targets || options->no_inline,
        .lines = !are_targets,
        .symbol_versions = options->symbol_versions,
        .signatures = options->signatures,
        .threads = options->threads,
        .function_start = function_start,
        .deliver = deliver,
        .context = finder,
    };
    if (addresses.count)
        object_name_addresses(finder->info->object, &request);
}

static int compare_queries(const void *a, const void *b)
{
    const struct position_query *first = a, *second = b;
    return COMPARE(first->is_target, second->is_target) ?: COMPARE(first->address, second->address);
}

/* Targets are named apart, by symbols alone, so that their units are not read for nothing. */
void find_positions(struct code_listing *listing, struct id_index *frame_index,
                    struct unwind_info *info, const struct analyzer_options *options,
                    position_queries *queries)
{
    VECTOR_SORT(queries, compare_queries);
    const struct position_query *end = queries->items + queries->count, *targets = queries->items;
    while (targets < end && !targets->is_target)
        targets++;
    struct position_finder finder = {.listing = listing,
                                     .frame_index = frame_index,
                                     .info = info,
                                     .next = queries->items,
                                     .end = targets};
    name_addresses(&finder, options, false);
    finder.next = targets;
    finder.end = end;
    name_addresses(&finder, options, true);
}
