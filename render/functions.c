#include "render/functions.h"

#include "render/tally.h"

struct function_key {
    const struct function_list *list;
    struct function_id function;
};

static bool function_matches(const void *key, uint32_t id)
{
    const struct function_key *wanted = key;
    return memcmp(&wanted->list->functions.items[id], &wanted->function, sizeof wanted->function) ==
           0;
}

uint32_t function_list_add(struct function_list *list, struct function_id function)
{
    uint32_t id = id_index_intern(
        &list->index, hash_bytes(&function, sizeof function), function_matches,
        &(struct function_key){.list = list, .function = function}, list->functions.count);
    if (id == list->functions.count)
        VECTOR_PUSH(&list->functions, function);
    return id;
}

static struct function_id object_of(struct function_list *list, const struct profile *profile,
                                    const struct location *location)
{
    string_id path = location_object_path(profile, location);
    string_id name = string_pool_add_text(
        &list->names, path ? path_base_name(profile_text(profile, path)) : NAME_UNKNOWN);
    return (struct function_id){.name = name,
                                .bare_name = name,
                                .object = path,
                                .kind = path ? location->kind : FRAME_UNKNOWN};
}

static struct function_id function_of(struct function_list *list, const struct view *view,
                                      const struct location *location, enum grouping grouping,
                                      struct writer *name)
{
    struct naming naming = view->naming;
    naming.lines = grouping == GROUP_BY_LINE;
    name->size = 0;
    write_frame_name(name, &naming, view->profile, location);
    return (struct function_id){
        .name = string_pool_add(&list->names, name->data, name->size),
        .bare_name =
            string_pool_add_text(&list->names, profile_text(view->profile, location->name)),
        .object = location_object_path(view->profile, location),
        .file = grouping == GROUP_BY_FILE || naming.lines ? location->file : 0,
        .line = naming.lines && location->file ? location->line : 0,
        .kind = location->kind,
    };
}

void function_list_build(struct function_list *list, const struct view *view,
                         enum grouping grouping)
{
    const struct profile *profile = view->profile;
    *list = (struct function_list){.of_location = NEW_ARRAY(uint32_t, profile->locations.count)};
    memset(list->of_location, 0xff, profile->locations.count * sizeof *list->of_location);
    AUTO_FREE bool *used = find_used_stacks(profile);
    CLEANUP(writer_free) struct writer name = {0};
    for (stack_id stack = 1; stack < stack_tree_size(&profile->stacks); stack++) {
        uint32_t frame = stack_tree_node(&profile->stacks, stack).frame;
        if (!used[stack] || list->of_location[frame] != NO_ID)
            continue;
        const struct location *location = &profile->locations.items[frame];
        struct function_id function = grouping == GROUP_BY_OBJECT && location_is_code(location)
                                          ? object_of(list, profile, location)
                                          : function_of(list, view, location, grouping, &name);
        list->of_location[frame] = function_list_add(list, function);
    }
}

uint32_t *function_list_by_stack(const struct function_list *list, const struct profile *profile)
{
    AUTO_FREE bool *used = find_used_stacks(profile);
    uint32_t *functions = NEW_ARRAY(uint32_t, stack_tree_size(&profile->stacks));
    for (stack_id stack = 0; stack < stack_tree_size(&profile->stacks); stack++)
        functions[stack] = stack && used[stack] ? function_of_stack(list, profile, stack) : NO_ID;
    return functions;
}

void function_list_free(struct function_list *list)
{
    VECTOR_FREE(&list->functions);
    string_pool_free(&list->names);
    id_index_free(&list->index);
    free(list->of_location);
    *list = (struct function_list){0};
}
