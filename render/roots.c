#include "render/roots.h"

#include "base/profile_rewrite.h"

struct placer {
    struct profile *profile;
    const struct naming *naming;
    enum root_placement placement;
    struct writer name;
    struct stack_copier copier;
};

static void placer_free(struct placer *placer)
{
    writer_free(&placer->name);
    stack_copier_free(&placer->copier);
}

static stack_id push_frame(struct profile *profile, stack_id caller, const char *name,
                           enum frame_kind kind)
{
    struct location label = {.object = NO_ID, .name = profile_intern(profile, name), .kind = kind};
    return stack_tree_push(&profile->stacks, caller, profile_add_location(profile, &label));
}

static stack_id push_root(struct placer *placer, stack_id caller, const struct profile_entry *entry,
                          enum root_frame root)
{
    placer->name.size = 0;
    write_root_name(&placer->name, placer->naming, placer->profile, entry, root);
    if (!placer->name.size)
        return caller;
    return push_frame(placer->profile, caller, writer_text(&placer->name), FRAME_LABEL);
}

static stack_id push_labels(struct placer *placer, const struct profile_entry *entry)
{
    bool always = placer->placement == ROOTS_ALWAYS;
    stack_id labels = push_root(placer, EMPTY_STACK, entry, ROOT_INPUT);
    if (always || placer->naming->pid || placer->naming->tid || !entry->stack)
        labels = push_root(placer, labels, entry, ROOT_THREAD);
    bool has_no_frame = !labels && !entry->stack;
    if (always && !labels)
        labels = push_frame(placer->profile, labels, "all", FRAME_LABEL);
    return has_no_frame ? push_frame(placer->profile, labels, NAME_UNKNOWN, FRAME_UNKNOWN) : labels;
}

static stack_id copy_frame(void *stacks, stack_id caller, uint32_t frame)
{
    return stack_tree_push(stacks, caller, frame);
}

void place_root_frames(struct profile *profile, const struct naming *naming,
                       enum root_placement placement)
{
    if (placement == ROOTS_APART)
        return;
    CLEANUP(placer_free)
    struct placer placer = {
        .profile = profile,
        .naming = naming,
        .placement = placement,
        .copier = stack_copier_create(&profile->stacks),
    };
    VECTOR_EACH (entry, &profile->entries) {
        stack_id labels = push_labels(&placer, entry);
        if (labels)
            entry->stack =
                stack_copy(&placer.copier, labels, entry->stack, copy_frame, &profile->stacks);
    }
    rewrite_entries(profile, NULL);
}
