#include "render/filter/frame_filter.h"

#include "base/profile_rewrite.h"
#include "render/filter/pattern.h"
#include "render/runtime/hide.h"

/* What is true of a location. Of a stack: what is true of any of its locations. */
enum mark {
    FOCUSED = 1 << 0,
    IGNORED = 1 << 1,
    ON_WANTED_SIDE = 1 << 2, /* Code that --only-user and --only-kernel leave. */
    REMOVED = 1 << 3,
};

struct patterns {
    struct pattern *focus, *ignore, *hide;
};

static void patterns_free(struct patterns *patterns)
{
    pattern_destroy_cleanup(&patterns->focus);
    pattern_destroy_cleanup(&patterns->ignore);
    pattern_destroy_cleanup(&patterns->hide);
}

static struct error *compile(const struct frame_filter *filter, struct patterns *patterns)
{
    if (filter->only_user && filter->only_kernel)
        return error_create(ERROR_USAGE,
                            "--only-user with --only-kernel leaves no frames; give one of them");
    TRY(pattern_create("--focus", filter->focus, &patterns->focus));
    TRY(pattern_create("--ignore", filter->ignore, &patterns->ignore));
    return pattern_create("--hide", filter->hide, &patterns->hide);
}

struct error *frame_filter_check(const struct frame_filter *filter)
{
    CLEANUP(patterns_free) struct patterns patterns = {0};
    return compile(filter, &patterns);
}

bool *find_kernel_objects(const struct profile *profile)
{
    bool *is_kernel = NEW_ARRAY(bool, profile->objects.count);
    VECTOR_EACH (location, &profile->locations)
        if (location->kind == FRAME_KERNEL && location->object != NO_ID)
            is_kernel[location->object] = true;
    return is_kernel;
}

bool location_is_in_kernel(const struct location *location, const bool *kernel_objects)
{
    return location->kind == FRAME_KERNEL ||
           (location->kind == FRAME_GAP && location->object != NO_ID &&
            kernel_objects[location->object]);
}

static unsigned mark_side(const struct frame_filter *filter, const struct location *location,
                          const bool *kernel_objects)
{
    if (location->kind == FRAME_LABEL)
        return 0;
    if (location_is_in_kernel(location, kernel_objects) ? filter->only_user : filter->only_kernel)
        return REMOVED;
    return location->kind == FRAME_GAP ? 0 : ON_WANTED_SIDE;
}

static uint8_t *mark_locations(const struct frame_filter *filter, const struct patterns *patterns,
                               const struct profile *profile)
{
    AUTO_FREE bool *kernel_objects = find_kernel_objects(profile);
    uint8_t *marks = NEW_ARRAY(uint8_t, profile->locations.count);
    for (size_t id = 0; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.items[id];
        marks[id] = mark_side(filter, location, kernel_objects);
        if (pattern_matches(patterns->focus, &profile->strings, location->name))
            marks[id] |= FOCUSED;
        if (pattern_matches(patterns->ignore, &profile->strings, location->name))
            marks[id] |= IGNORED;
        if (pattern_matches(patterns->hide, &profile->strings, location->name))
            marks[id] |= REMOVED;
    }
    return marks;
}

static bool *choose_entries(const struct frame_filter *filter, const struct profile *profile,
                            const uint8_t *location_marks)
{
    AUTO_FREE uint8_t *marks = NEW_ARRAY(uint8_t, stack_tree_size(&profile->stacks));
    for (stack_id stack = 1; stack < stack_tree_size(&profile->stacks); stack++) {
        struct stack_node node = stack_tree_node(&profile->stacks, stack);
        marks[stack] = marks[node.caller] | location_marks[node.frame];
    }
    unsigned needed = (filter->focus ? FOCUSED : 0) |
                      (filter->only_user || filter->only_kernel ? ON_WANTED_SIDE : 0);
    bool *kept = NEW_ARRAY(bool, profile->entries.count);
    for (size_t id = 0; id < profile->entries.count; id++)
        kept[id] = (marks[profile->entries.items[id].stack] & (needed | IGNORED)) == needed;
    return kept;
}

/* Of a run of frames with one name the innermost stays, so that self cost keeps its address and
 * line. It is inlined only if they all are. */
static stack_id push_collapsing(struct profile *profile, stack_id caller, uint32_t frame)
{
    struct location inner = profile->locations.items[frame];
    const struct location *outer = caller ? profile_leaf(profile, caller) : NULL;
    if (outer && outer->name == inner.name && outer->kind == inner.kind) {
        if (inner.inlined && !outer->inlined) {
            inner.inlined = false;
            frame = profile_add_location(profile, &inner);
        }
        caller = stack_tree_node(&profile->stacks, caller).caller;
    }
    return stack_tree_push(&profile->stacks, caller, frame);
}

static void rebuild_stacks(const struct frame_filter *filter, struct profile *profile,
                           const uint8_t *location_marks, bool *kept)
{
    CLEANUP(stack_tree_free) struct stack_tree old = profile->stacks;
    profile->stacks = (struct stack_tree){0};
    VECTOR_RESERVE(&profile->stacks.nodes, old.nodes.count);
    AUTO_FREE stack_id *new_ids = NEW_ARRAY(stack_id, stack_tree_size(&old));
    for (stack_id stack = 1; stack < stack_tree_size(&old); stack++) {
        struct stack_node node = stack_tree_node(&old, stack);
        stack_id caller = new_ids[node.caller];
        if (location_marks[node.frame] & REMOVED)
            new_ids[stack] = caller;
        else if (filter->collapse_recursion)
            new_ids[stack] = push_collapsing(profile, caller, node.frame);
        else
            new_ids[stack] = stack_tree_push(&profile->stacks, caller, node.frame);
    }
    for (size_t id = 0; id < profile->entries.count; id++) {
        struct profile_entry *entry = &profile->entries.items[id];
        entry->stack = new_ids[entry->stack];
        /* With not even a root frame, nothing is left to show. */
        kept[id] &= entry->stack || profile->threads.items[entry->thread].name;
    }
}

struct error *frame_filter_apply(const struct frame_filter *filter, struct profile *profile)
{
    if (filter->hide_runtime)
        hide_runtime(profile);
    bool changes_stacks =
        filter->hide || filter->only_user || filter->only_kernel || filter->collapse_recursion;
    if (!changes_stacks && !filter->focus && !filter->ignore)
        return NULL;
    CLEANUP(patterns_free) struct patterns patterns = {0};
    TRY(compile(filter, &patterns));
    AUTO_FREE uint8_t *marks = mark_locations(filter, &patterns, profile);
    AUTO_FREE bool *kept = choose_entries(filter, profile, marks);
    if (changes_stacks)
        rebuild_stacks(filter, profile, marks, kept);
    rewrite_entries(profile, kept);
    return NULL;
}
