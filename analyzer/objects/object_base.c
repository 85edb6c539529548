#include "analyzer/objects/object_base.h"

#include "analyzer/objects/mapping_kind.h"

struct object_base *object_base_create(const struct object_ops *ops, const struct object *identity,
                                       const struct origin *origin,
                                       const struct recorded_mapping *mapping)
{
    struct object_base *base = mem_alloc(1, ops->size);
    *base = (struct object_base){
        .object = *identity,
        .ops = ops,
        .target = {.object = &base->object, .origin = origin, .mapping = *mapping},
    };
    struct search_target *target = &base->target;
    search_log_init(&target->log);
    pthread_mutex_init(&base->sources_lock, NULL);
    struct arena *arena = &target->log.arena;
    target->mapping.path = arena_strdup(arena, mapping->path);
    base->object.path = identity->path == mapping->path ? target->mapping.path
                                                        : arena_strdup(arena, identity->path);
    target->file_path = path_of_file(arena, base->object.path);
    base->object.name = name_of_object(arena, identity->kind, target->file_path);
    return base;
}

void object_base_destroy(struct object_base *base)
{
    if (base->ops->release)
        base->ops->release(base);
    source_files_free(&base->sources);
    pthread_mutex_destroy(&base->sources_lock);
    search_target_free(&base->target);
    free(base);
}
