#include "analyzer/objects/scope.h"

#include "analyzer/objects/mapping_kind.h"
#include "analyzer/objects/pack/layout.h"

static struct object_scope inode_scope(uint64_t owner, const struct recorded_mapping *mapping)
{
    uint64_t device = (uint64_t)mapping->device_major << 32 | mapping->device_minor;
    return (struct object_scope){.owner = owner,
                                 .device = device,
                                 .inode = mapping->inode,
                                 .generation = mapping->inode_generation};
}

/* Inputs share an object if the search for its files must come out the same for each. */
static struct object_scope file_scope(const struct origin *origin, const struct object *object,
                                      const struct recorded_mapping *mapping)
{
    if (!object->build_id.size)
        return inode_scope(origin->number, mapping);
    if (!origin->archive)
        return origin->relation == HOST_SAME ? inode_scope(0, mapping) : (struct object_scope){0};
    struct object named = *object;
    CLEANUP(arena_free) struct arena arena = {0};
    named.name = name_of_object(&arena, object->kind, path_of_file(&arena, object->path));
    if (packed_doubts_id(origin->archive, &named, mapping))
        return inode_scope(origin->number, mapping);
    return (struct object_scope){.packed_files =
                                     packed_fingerprint(origin->archive, &named, mapping)};
}

struct object_scope object_scope_of(const struct origin *origin, const struct object *object,
                                    const struct recorded_mapping *mapping)
{
    if (object->kind == OBJECT_FILE)
        return file_scope(origin, object, mapping);
    if (object->kind == OBJECT_SPECIAL)
        return (struct object_scope){0};
    if (object->kind == OBJECT_JIT)
        return (struct object_scope){.owner = origin->number};
    if (object->kind != OBJECT_VDSO)
        return (struct object_scope){.owner = origin->number,
                                     .start = mapping->start,
                                     .length = mapping->length,
                                     .offset = mapping->offset};
    struct object_scope scope = file_scope(origin, object, mapping);
    scope.is_32_bit_vdso = mapping->start <= UINT32_MAX;
    return scope;
}
