#include "analyzer/transfer.h"

#include "analyzer/objects/generated.h"
#include "analyzer/site_names.h"
#include "analyzer/unwind/unwind_info.h"
#include "formats/elf/image.h"

/* The locations that one frame code stands for, outermost first. */
struct expansion {
    uint32_t first, count;
    uint32_t next; /* The same site's expansion with another tag, plus one. */
    uint8_t tag;
    bool is_root; /* A gap is [truncated] at the root, and [skipped] elsewhere. */
};

struct transfer {
    struct collector *collector;
    struct profile *profile;
    struct site_names names;
    struct map objects;        /* From an object's index to its id in the profile, plus one. */
    struct map strings;        /* From where a name's text is to its id in the profile. */
    uint32_t *first_expansion; /* By site number, plus one. */
    VECTOR(struct expansion) expansions;
    VECTOR(uint32_t) locations;
    /* Set once two frame codes share a location. Until then each stack is new to the profile, and
     * is added without a lookup. */
    bool may_merge;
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

static uint32_t object_id(struct transfer *transfer, const struct site *site)
{
    struct object *object = site->info->object;
    union map_value *id = map_insert(&transfer->objects, object->index);
    if (!id->number) {
        struct profile_object added = {
            .path = profile_intern(transfer->profile, object->path),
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
        id->number = profile_add_object(transfer->profile, &added) + 1ULL;
    }
    return id->number - 1;
}

/* The sites of one function share their name's text, so it need not be hashed for each. */
static string_id intern_name(struct transfer *transfer, const char *text)
{
    if (!text)
        return 0;
    union map_value *id = map_insert(&transfer->strings, (uintptr_t)text);
    if (!id->number)
        id->number = profile_intern(transfer->profile, text);
    return id->number;
}

static void add_location(struct transfer *transfer, const struct location *location)
{
    VECTOR_PUSH(&transfer->locations, profile_add_location(transfer->profile, location));
}

static void expand(struct transfer *transfer, uint32_t code, bool is_root)
{
    struct profile *profile = transfer->profile;
    uint32_t number = code_site_number(code);
    unsigned tag = code_tag(code);
    const struct site *site = number ? transfer->collector->sites.items[number - 1] : NULL;
    struct location location = {
        .address = site ? site_instruction(site) : 0,
        .object = site && site->info ? object_id(transfer, site) : NO_ID,
    };
    if (location.object != NO_ID)
        location.address = generated_location_address(site->info->object, location.address);
    if (tag >= GAP_TAG) {
        location.name = profile_intern(profile, is_root ? NAME_TRUNCATED : NAME_SKIPPED);
        location.kind = FRAME_GAP;
        location.cause = gap_cause(site, tag - GAP_TAG);
        add_location(transfer, &location);
        return;
    }
    location.method = tag;
    if (location.object == NO_ID) {
        location.name = profile_intern(profile, NAME_UNKNOWN);
        location.kind = FRAME_UNKNOWN;
        location.cause = CAUSE_UNMAPPED_ADDRESS;
        add_location(transfer, &location);
        return;
    }
    const struct named_address *named = &transfer->names.names[number - 1];
    location.function_offset = min_u64(named->offset, UINT32_MAX);
    location.kind = named->kind;
    /* A site that stands for a whole function has no exact address, so no inlines and no line. */
    bool is_vague = site->role == SITE_FUNCTION;
    for (size_t i = 0; i < (is_vague ? 1 : named->frame_count); i++) {
        const struct object_frame *frame = &named->frames[i];
        location.name = intern_name(transfer, frame->name);
        location.file = is_vague ? 0 : intern_name(transfer, frame->file);
        location.line = is_vague ? 0 : frame->line;
        location.inlined = frame->inlined;
        location.cause = frame->inlined ? CAUSE_NONE : named->cause;
        add_location(transfer, &location);
    }
}

static const struct expansion *expansion_of(struct transfer *transfer, struct stack_node node)
{
    unsigned tag = code_tag(node.frame);
    bool is_root = node.caller == EMPTY_STACK && tag >= GAP_TAG;
    uint32_t *first = &transfer->first_expansion[code_site_number(node.frame)];
    for (uint32_t at = *first; at;) {
        const struct expansion *known = &transfer->expansions.items[at - 1];
        if (known->tag == tag && known->is_root == is_root)
            return known;
        at = known->next;
    }
    uint32_t start = transfer->locations.count;
    size_t known_locations = transfer->profile->locations.count;
    expand(transfer, node.frame, is_root);
    transfer->may_merge |= transfer->locations.items[start] < known_locations;
    VECTOR_PUSH(&transfer->expansions,
                (struct expansion){.first = start,
                                   .count = transfer->locations.count - start,
                                   .next = *first,
                                   .tag = tag,
                                   .is_root = is_root});
    *first = transfer->expansions.count;
    return &VECTOR_LAST(&transfer->expansions);
}

/* Sets stacks[id] for the stacks of the chosen events and their callers, and names their sites. */
static void name_used(struct transfer *transfer, const struct event_choice *choice,
                      stack_id *stacks)
{
    const struct collector *collector = transfer->collector;
    VECTOR_EACH (entry, &collector->sums.entries)
        stacks[entry->stack] |= event_choice_keeps(choice, entry->event);
    AUTO_FREE bool *is_used = NEW_ARRAY(bool, collector->sites.count + 1);
    for (stack_id id = stack_tree_size(&collector->sums.stacks) - 1; id != EMPTY_STACK; id--) {
        if (!stacks[id])
            continue;
        struct stack_node node = stack_tree_node(&collector->sums.stacks, id);
        stacks[node.caller] = true;
        is_used[code_site_number(node.frame)] = true;
    }
    stacks[EMPTY_STACK] = EMPTY_STACK;
    AUTO_FREE struct site **used = NEW_ARRAY(struct site *, collector->sites.count);
    for (size_t i = 0; i < collector->sites.count; i++)
        if (is_used[i + 1] && collector->sites.items[i]->info)
            used[i] = collector->sites.items[i];
    report_progress(choice->options->reporter, "Naming", 0, 0);
    site_names_find(&transfer->names, used, collector->sites.count, choice->options);
}

/* Turns each mark in `stacks` into the stack's id in the profile. */
static void move_stacks(struct transfer *transfer, stack_id *stacks)
{
    const struct stack_tree *from = &transfer->collector->sums.stacks;
    struct stack_tree *to = &transfer->profile->stacks;
    for (stack_id id = 1; id < stack_tree_size(from); id++) {
        if (!stacks[id])
            continue;
        struct stack_node node = stack_tree_node(from, id);
        const struct expansion *expansion = expansion_of(transfer, node);
        stack_id stack = stacks[node.caller];
        const uint32_t *locations = transfer->locations.items + expansion->first;
        for (uint32_t i = 0; i < expansion->count; i++)
            stack = transfer->may_merge ? stack_tree_push(to, stack, locations[i])
                                        : stack_tree_push_new(to, stack, locations[i]);
        stacks[id] = stack;
    }
}

static void move_entries(const struct profile *sums, const struct event_choice *choice,
                         const stack_id *stacks, struct profile *profile)
{
    AUTO_FREE uint32_t *events = NEW_ARRAY(uint32_t, choice->events.count);
    AUTO_FREE uint32_t *entries = NEW_ARRAY(uint32_t, sums->entries.count);
    for (size_t i = 0; i < sums->entries.count; i++) {
        struct profile_entry entry = sums->entries.items[i];
        entries[i] = NO_ID;
        if (!event_choice_keeps(choice, entry.event))
            continue;
        if (!events[entry.event])
            events[entry.event] = event_choice_add(choice, entry.event, profile) + 1;
        entry.event = events[entry.event] - 1;
        entry.stack = stacks[entry.stack];
        entries[i] = profile_add_entry(profile, &entry);
    }
    VECTOR_EACH (sample, &sums->samples)
        if (entries[sample->entry] != NO_ID)
            VECTOR_PUSH(&profile->samples, (struct profile_sample){.time = sample->time,
                                                                   .weight = sample->weight,
                                                                   .entry = entries[sample->entry],
                                                                   .cpu = sample->cpu});
}

void transfer_to_profile(struct collector *collector, const struct event_choice *choice,
                         struct profile *profile)
{
    /* This is where memory peaks, so each part of the sums goes as soon as it has been moved. */
    struct profile *sums = &collector->sums;
    profile_seal(sums);
    struct transfer transfer = {
        .collector = collector,
        .profile = profile,
        .first_expansion = NEW_ARRAY(uint32_t, collector->sites.count + 1),
    };
    AUTO_FREE stack_id *stacks = NEW_ARRAY(stack_id, stack_tree_size(&collector->sums.stacks));
    name_used(&transfer, choice, stacks);
    profile_reserve(profile, collector->sites.count, stack_tree_size(&sums->stacks),
                    sums->entries.count);
    move_stacks(&transfer, stacks);
    stack_tree_free(&sums->stacks);
    site_names_free(&transfer.names);
    map_free(&transfer.objects);
    map_free(&transfer.strings);
    free(transfer.first_expansion);
    VECTOR_FREE(&transfer.expansions);
    VECTOR_FREE(&transfer.locations);
    move_entries(sums, choice, stacks, profile);
}
