#include "render/runtime/hide.h"

#include "base/profile_rewrite.h"
#include "render/runtime/roles.h"

/* What an old stack becomes. */
struct rewritten {
    stack_id stack;
    stack_id without_runtime; /* The same, less the runtime frames at its end. */
    bool ends_in_script;
};

/* By location, the one to show. Tables tell functions apart by object, while each tier of a script
 * function may be in an object of its own, so all take the object of the first. */
static uint32_t *merge_tiers(struct profile *profile, const uint8_t *roles)
{
    size_t count = profile->locations.count;
    uint32_t *shown = NEW_ARRAY(uint32_t, count);
    CLEANUP(map_free) struct map objects = {0}; /* From a name to its first location, plus one. */
    CLEANUP(writer_free) struct writer name = {0};
    for (uint32_t id = 0; id < count; id++) {
        shown[id] = id;
        if (roles[id] != ROLE_SCRIPT)
            continue;
        struct location location = profile->locations.items[id];
        name.size = 0;
        write_without_tier(&name, profile_text(profile, location.name));
        location.name = profile_intern(profile, writer_text(&name));
        location.kind = FRAME_JIT;
        union map_value *first = map_insert(&objects, location.name);
        first->number = first->number ?: id + 1ULL;
        uint32_t object = profile->locations.items[first->number - 1].object;
        if (object != location.object) {
            location.object = object;
            location.address = location.function_offset = 0;
        }
        shown[id] = profile_add_location(profile, &location);
    }
    return shown;
}

static struct rewritten push_script(struct profile *profile, struct rewritten caller,
                                    uint32_t location)
{
    stack_id stack = stack_tree_push(&profile->stacks, caller.without_runtime, location);
    return (struct rewritten){.stack = stack, .without_runtime = stack, .ends_in_script = true};
}

static struct rewritten push_interpreted(struct profile *profile, struct rewritten caller)
{
    struct location interpreted = {
        .object = NO_ID, .name = profile_intern(profile, NAME_INTERPRETED), .kind = FRAME_JIT};
    stack_id before = caller.without_runtime;
    if (before && profile_leaf(profile, before)->name == interpreted.name)
        caller.without_runtime = stack_tree_node(&profile->stacks, before).caller;
    return push_script(profile, caller, profile_add_location(profile, &interpreted));
}

static struct rewritten push_frame(struct profile *profile, struct rewritten caller,
                                   uint32_t location, enum code_role role)
{
    if (role == ROLE_PLUMBING || (role == ROLE_EVALUATOR && caller.ends_in_script))
        return caller;
    if (role == ROLE_SCRIPT)
        return push_script(profile, caller, location);
    if (role == ROLE_INTERPRETER || role == ROLE_EVALUATOR)
        return push_interpreted(profile, caller);
    stack_id stack = stack_tree_push(&profile->stacks, caller.stack, location);
    return (struct rewritten){
        .stack = stack, .without_runtime = role == ROLE_RUNTIME ? caller.without_runtime : stack};
}

void hide_runtime(struct profile *profile)
{
    AUTO_FREE uint8_t *roles = find_code_roles(profile);
    AUTO_FREE uint32_t *shown = merge_tiers(profile, roles);
    CLEANUP(stack_tree_free) struct stack_tree old = profile->stacks;
    profile->stacks = (struct stack_tree){0};
    AUTO_FREE struct rewritten *stacks = NEW_ARRAY(struct rewritten, stack_tree_size(&old));
    for (stack_id stack = 1; stack < stack_tree_size(&old); stack++) {
        struct stack_node node = stack_tree_node(&old, stack);
        stacks[stack] =
            push_frame(profile, stacks[node.caller], shown[node.frame], roles[node.frame]);
    }
    VECTOR_EACH (entry, &profile->entries)
        entry->stack = stacks[entry->stack].stack;
    rewrite_entries(profile, NULL);
}
