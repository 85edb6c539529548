#include "analyzer/transfer.h"

#include "analyzer/frame_locations.h"
#include "base/parallel.h"

enum {
    NODES_PER_TASK = 1 << 15
};

struct transfer {
    struct collector *collector;
    struct profile *profile;
    unsigned threads;
    struct frame_locations locations;
    uint32_t *events;        /* By event of the recording, its id in the profile plus one, or 0. */
    stack_id *stacks;        /* By stack of the sums, its id in the profile. */
    stack_id *stack_offsets; /* By task, what is still to be added to those. */
};

/* Adds the chosen events that have samples. Returns whether that is all of them, and no two are one
 * to the profile, as the two kinds of core of a hybrid processor are. */
static bool add_events(struct transfer *transfer, const struct event_choice *choice)
{
    uint32_t *ids = transfer->events = NEW_ARRAY(uint32_t, choice->events.count);
    bool are_distinct = true;
    VECTOR_EACH (entry, &transfer->collector->sums.entries) {
        if (ids[entry->event])
            continue;
        size_t known = transfer->profile->events.count;
        if (event_choice_keeps(choice, entry->event))
            ids[entry->event] = event_choice_add(choice, entry->event, transfer->profile) + 1;
        are_distinct &= ids[entry->event] > known;
    }
    return are_distinct;
}

/* The general way: the profile is asked for each stack and entry. */

/* Marks the stacks of the chosen events and their callers in `stacks`. Gives by code whether they
 * use it. */
static bool *mark_used(struct transfer *transfer)
{
    const struct profile *sums = &transfer->collector->sums;
    stack_id *marks = transfer->stacks = NEW_ARRAY(stack_id, stack_tree_size(&sums->stacks));
    VECTOR_EACH (entry, &sums->entries)
        marks[entry->stack] |= transfer->events[entry->event] != 0;
    bool *is_used = NEW_ARRAY(bool, transfer->collector->frames.count);
    for (stack_id id = stack_tree_size(&sums->stacks) - 1; id != EMPTY_STACK; id--) {
        struct stack_node node = stack_tree_node(&sums->stacks, id);
        marks[node.caller] |= marks[id];
        is_used[node.frame] |= marks[id];
    }
    marks[EMPTY_STACK] = EMPTY_STACK;
    return is_used;
}

static void add_marked_stacks(struct transfer *transfer)
{
    struct stack_tree *from = &transfer->collector->sums.stacks, *to = &transfer->profile->stacks;
    const uint32_t *starts = transfer->locations.starts;
    stack_tree_reserve(to, stack_tree_size(from));
    for (stack_id id = 1; id < stack_tree_size(from); id++) {
        if (!transfer->stacks[id])
            continue;
        struct stack_node node = stack_tree_node(from, id);
        stack_id stack = transfer->stacks[node.caller];
        for (uint32_t i = starts[node.frame]; i < starts[node.frame + 1]; i++)
            stack = transfer->locations.are_shared
                        ? stack_tree_push(to, stack, transfer->locations.ids.items[i])
                        : stack_tree_push_new(to, stack, transfer->locations.ids.items[i]);
        transfer->stacks[id] = stack;
    }
    stack_tree_free(from);
}

static void add_entries(const struct transfer *transfer)
{
    const struct profile *sums = &transfer->collector->sums;
    struct profile *profile = transfer->profile;
    AUTO_FREE uint32_t *entries = NEW_ARRAY(uint32_t, sums->entries.count);
    for (size_t i = 0; i < sums->entries.count; i++) {
        struct profile_entry entry = sums->entries.items[i];
        entries[i] = NO_ID;
        if (!transfer->events[entry.event])
            continue;
        entry.event = transfer->events[entry.event] - 1;
        entry.stack = transfer->stacks[entry.stack];
        entries[i] = profile_add_entry(profile, &entry);
    }
    VECTOR_EACH (sample, &sums->samples)
        if (entries[sample->entry] != NO_ID)
            VECTOR_PUSH(&profile->samples, (struct profile_sample){.time = sample->time,
                                                                   .weight = sample->weight,
                                                                   .entry = entries[sample->entry],
                                                                   .cpu = sample->cpu});
}

/* The usual way: all is moved, to a profile that has no stacks yet, and nothing merges. */

static void count_nodes(void *context, size_t first, size_t end)
{
    struct transfer *transfer = context;
    const struct stack_node *nodes = transfer->collector->sums.stacks.nodes.items;
    const uint32_t *starts = transfer->locations.starts;
    uint64_t count = 0;
    for (size_t i = first; i < end; i++) {
        count += starts[nodes[i].frame + 1] - starts[nodes[i].frame];
        transfer->stacks[i + 1] = count;
    }
    transfer->stack_offsets[first / NODES_PER_TASK + 1] = min_u64(count, UINT32_MAX);
}

static stack_id moved_stack(const struct transfer *transfer, stack_id stack)
{
    return stack && transfer->stacks
               ? transfer->stacks[stack] + transfer->stack_offsets[(stack - 1) / NODES_PER_TASK]
               : stack;
}

static void write_nodes(void *context, size_t first, size_t end)
{
    const struct transfer *transfer = context;
    const struct stack_node *from = transfer->collector->sums.stacks.nodes.items;
    struct stack_node *to = transfer->profile->stacks.nodes.items;
    const uint32_t *starts = transfer->locations.starts;
    stack_id written = transfer->stack_offsets[first / NODES_PER_TASK];
    for (const struct stack_node *node = from + first; node < from + end; node++) {
        stack_id caller = moved_stack(transfer, node->caller);
        for (uint32_t i = starts[node->frame]; i < starts[node->frame + 1]; i++) {
            to[written++] =
                (struct stack_node){.caller = caller, .frame = transfer->locations.ids.items[i]};
            caller = written;
        }
    }
}

/* Inlined frames become nodes of their own. Each node's place follows from a prefix sum. */
static void expand_stacks(struct transfer *transfer)
{
    struct stack_tree *from = &transfer->collector->sums.stacks;
    size_t count = from->nodes.count, tasks = (count + NODES_PER_TASK - 1) / NODES_PER_TASK;
    transfer->stacks = NEW_ARRAY_IN_PARALLEL(stack_id, count + 1, transfer->threads);
    stack_id *offsets = transfer->stack_offsets = NEW_ARRAY(stack_id, tasks + 1);
    parallel_for_ranges(transfer->threads, count, NODES_PER_TASK, count_nodes, transfer);
    for (size_t task = 1; task <= tasks; task++)
        if (__builtin_add_overflow(offsets[task], offsets[task - 1] + 0ULL, &offsets[task]) ||
            offsets[task] == UINT32_MAX)
            mem_exhausted();
    __auto_type to = &transfer->profile->stacks.nodes;
    free(to->items);
    to->count = to->capacity = offsets[tasks];
    to->items = NEW_ARRAY_IN_PARALLEL(struct stack_node, to->count, transfer->threads);
    parallel_for_ranges(transfer->threads, count, NODES_PER_TASK, write_nodes, transfer);
    stack_tree_free(from);
}

static void move_all(struct transfer *transfer)
{
    struct profile *sums = &transfer->collector->sums, *profile = transfer->profile;
    /* With one location for each code, the two have the same numbers. */
    if (transfer->locations.ids.count == transfer->collector->frames.count)
        VECTOR_SWAP(&profile->stacks.nodes, &sums->stacks.nodes);
    else
        expand_stacks(transfer);
    VECTOR_EACH (entry, &sums->entries) {
        entry->event = transfer->events[entry->event] - 1;
        entry->stack = moved_stack(transfer, entry->stack);
    }
    VECTOR_SWAP(&profile->entries, &sums->entries);
    VECTOR_SWAP(&profile->samples, &sums->samples);
}

/* Whether every collected stack has an entry. waits_add() drops some context switches. */
static bool uses_all_stacks(const struct collector *collector)
{
    uint64_t samples = 0;
    VECTOR_EACH (entry, &collector->sums.entries)
        samples += entry->samples;
    return samples == collector->stacks_added;
}

static void transfer_free(struct transfer *transfer)
{
    frame_locations_free(&transfer->locations);
    free(transfer->events);
    free(transfer->stacks);
    free(transfer->stack_offsets);
}

void transfer_to_profile(struct collector *collector, const struct event_choice *choice,
                         struct profile *profile)
{
    /* This is where memory peaks, so each part of the sums goes as soon as it is not needed. */
    profile_shrink(&collector->sums);
    CLEANUP(transfer_free)
    struct transfer transfer = {
        .collector = collector, .profile = profile, .threads = choice->options->threads};
    bool moves_all = add_events(&transfer, choice) && uses_all_stacks(collector) &&
                     !profile->locations.count && !profile->entries.count;
    AUTO_FREE bool *is_used = moves_all ? NULL : mark_used(&transfer);
    transfer.locations = frame_locations_add(collector, is_used, choice->options, profile);
    if (moves_all && !transfer.locations.are_shared) {
        move_all(&transfer);
        return;
    }
    if (moves_all)
        is_used = mark_used(&transfer);
    add_marked_stacks(&transfer);
    add_entries(&transfer);
}
