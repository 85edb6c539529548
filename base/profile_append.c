#include "base/profile_append.h"

/* Each array gives the profile's id for an id of the part. */
struct id_maps {
    uint32_t *strings, *events, *threads, *objects, *locations, *stacks, *entries;
};

static void append_inputs(struct profile *profile, const struct profile *part, struct id_maps *ids)
{
    const string_id *strings = ids->strings;
    uint32_t first_input = profile->inputs.count;
    VECTOR_EACH (from, &part->inputs) {
        struct profile_input input = *from;
        string_id *texts[] = {&input.name,   &input.graph,   &input.host,      &input.arch,
                              &input.kernel, &input.command, &input.call_graph};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            *texts[i] = strings[*texts[i]];
        VECTOR_PUSH(&profile->inputs, input);
    }
    for (size_t id = 0; id < part->events.count; id++) {
        struct profile_event event = part->events.items[id];
        event.name = strings[event.name];
        event.unit = strings[event.unit];
        ids->events[id] = profile_add_event(profile, event);
    }
    for (size_t id = 0; id < part->threads.count; id++) {
        struct profile_thread thread = part->threads.items[id];
        thread.input += first_input;
        thread.name = strings[thread.name];
        ids->threads[id] = profile_add_thread(profile, thread);
    }
}

static void append_stacks(struct profile *profile, const struct profile *part, struct id_maps *ids)
{
    for (size_t id = 0; id < part->objects.count; id++) {
        struct profile_object object = part->objects.items[id];
        object.path = ids->strings[object.path];
        ids->objects[id] = profile_add_object(profile, &object);
    }
    for (size_t id = 0; id < part->locations.count; id++) {
        struct location location = part->locations.items[id];
        location.object = location.object == NO_ID ? NO_ID : ids->objects[location.object];
        location.name = ids->strings[location.name];
        location.file = ids->strings[location.file];
        ids->locations[id] = profile_add_location(profile, &location);
    }
    for (stack_id id = 1; id < stack_tree_size(&part->stacks); id++) {
        struct stack_node node = stack_tree_node(&part->stacks, id);
        ids->stacks[id] =
            stack_tree_push(&profile->stacks, ids->stacks[node.caller], ids->locations[node.frame]);
    }
}

static void append_samples(struct profile *profile, const struct profile *part, struct id_maps *ids)
{
    for (size_t id = 0; id < part->entries.count; id++) {
        struct profile_entry entry = part->entries.items[id];
        entry.stack = ids->stacks[entry.stack];
        entry.thread = ids->threads[entry.thread];
        entry.event = ids->events[entry.event];
        ids->entries[id] = profile_add_entry(profile, &entry);
    }
    VECTOR_EACH (sample, &part->samples) {
        VECTOR_PUSH(&profile->samples, *sample);
        VECTOR_LAST(&profile->samples).entry = ids->entries[sample->entry];
    }
    VECTOR_EACH (change, &part->switches) {
        VECTOR_PUSH(&profile->switches, *change);
        VECTOR_LAST(&profile->switches).thread = ids->threads[change->thread];
    }
    VECTOR_EACH (loss, &part->losses) {
        VECTOR_PUSH(&profile->losses, *loss);
        VECTOR_LAST(&profile->losses).thread = ids->threads[loss->thread];
    }
}

void profile_append(struct profile *profile, const struct profile *part)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct id_maps ids = {
        .strings = arena_alloc(&arena, string_pool_size(&part->strings) * sizeof(uint32_t)),
        .events = arena_alloc(&arena, part->events.count * sizeof(uint32_t)),
        .threads = arena_alloc(&arena, part->threads.count * sizeof(uint32_t)),
        .objects = arena_alloc(&arena, part->objects.count * sizeof(uint32_t)),
        .locations = arena_alloc(&arena, part->locations.count * sizeof(uint32_t)),
        .stacks = arena_alloc(&arena, stack_tree_size(&part->stacks) * sizeof(uint32_t)),
        .entries = arena_alloc(&arena, part->entries.count * sizeof(uint32_t)),
    };
    for (string_id id = 1; id < string_pool_size(&part->strings); id++) {
        struct pooled_string string = string_pool_get(&part->strings, id);
        ids.strings[id] = string_pool_add(&profile->strings, string.text, string.length);
    }
    append_inputs(profile, part, &ids);
    append_stacks(profile, part, &ids);
    append_samples(profile, part, &ids);
    profile->weight_decimals = part->weight_decimals;
}
