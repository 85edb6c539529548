#include "analyzer/objects/object.h"

#include "analyzer/objects/object_base.h"
#include "analyzer/symbols/function_table.h"

const struct elf_image *object_image(struct object *object)
{
    struct object_base *base = object_base_of(object);
    return base->ops->image ? base->ops->image(base) : NULL;
}

const struct elf_image *object_debug_image(struct object *object)
{
    struct object_base *base = object_base_of(object);
    return base->ops->debug_image ? base->ops->debug_image(base) : NULL;
}

bool object_elf_view(struct object *object, struct elf_view *view)
{
    struct object_base *base = object_base_of(object);
    *view = (struct elf_view){0};
    return base->ops->elf_view && base->ops->elf_view(base, view);
}

struct dwarf_file_finder object_dwarf_finder(struct object *object)
{
    struct object_base *base = object_base_of(object);
    return base->ops->dwarf_finder ? base->ops->dwarf_finder(base) : (struct dwarf_file_finder){0};
}

uint64_t object_bias(struct object *object, uint64_t start, uint64_t length, uint64_t offset)
{
    struct object_base *base = object_base_of(object);
    return base->ops->bias ? base->ops->bias(base, start, length, offset) : 0;
}

uint64_t object_address_at(struct object *object, uint64_t runtime_address, uint64_t time)
{
    struct object_base *base = object_base_of(object);
    return base->ops->address_at ? base->ops->address_at(base, runtime_address, time)
                                 : runtime_address;
}

bool object_function_at(struct object *object, uint64_t address, struct range *function)
{
    struct object_base *base = object_base_of(object);
    return base->ops->function_at && base->ops->function_at(base, address, function);
}

void object_each_function(struct object *object, void (*found)(void *sink, struct range function),
                          void *sink)
{
    struct elf_view view;
    if (object_image(object) && object_elf_view(object, &view))
        function_table_each_range(view.functions, found, sink);
}

void object_prefetch(struct object *object)
{
    struct object_base *base = object_base_of(object);
    if (base->ops->prefetch)
        base->ops->prefetch(base);
}

void object_name_addresses(struct object *object, const struct naming_request *request)
{
    struct object_base *base = object_base_of(object);
    base->ops->name_addresses(base, request);
}

static bool is_list_of_names(enum search_goal goal)
{
    return goal == GOAL_KALLSYMS || goal == GOAL_JIT_MAP || goal == GOAL_JIT_DUMP;
}

const struct source_file *object_source(struct object *object, const char *path)
{
    struct object_base *base = object_base_of(object);
    struct elf_view view;
    const struct elf_image *dwarf =
        object_elf_view(object, &view) ? function_table_dwarf(view.functions) : NULL;
    SCOPED_LOCK(&base->sources_lock);
    return source_files_get(&base->sources, &base->target, dwarf, path);
}

struct object_status object_status(struct object *object)
{
    struct object_base *base = object_base_of(object);
    struct object_status status = {0};
    if (base->ops->describe)
        base->ops->describe(base, &status);
    search_log_describe(&base->target.log, &status);
    /* An object without a binary counts as found where its list of names was. */
    for (size_t i = 0; i < status.step_count && !status.found_at; i++)
        if (is_list_of_names(status.steps[i].goal) && status.steps[i].outcome == SEARCH_USED)
            status.found_at = status.steps[i].place;
    return status;
}
