#include "analyzer/objects/profile_objects.h"

#include "analyzer/objects/object.h"
#include "formats/elf/image.h"

static uint64_t key_of(const char *path, const struct build_id *id)
{
    return hash_combine(hash_bytes(path, strlen(path)), hash_bytes(id->bytes, id->size));
}

struct object **profile_objects_in_store(const struct profile *profile,
                                         const struct object_store *store)
{
    CLEANUP(map_free) struct map by_key = {0};
    for (size_t i = object_store_count(store); i-- > 0;) {
        struct object *object = object_store_get(store, i);
        if (!object_status(object).step_count) {
            union map_value *known = map_insert(&by_key, key_of(object->path, &object->build_id));
            known->pointer = known->pointer ?: object;
            continue;
        }
        /* Where the recording has no build id, the profile has the binary's. */
        const struct elf_image *image = object_image(object);
        map_insert(&by_key, key_of(object->path, &object->build_id))->pointer = object;
        if (image)
            map_insert(&by_key, key_of(object->path, &image->build_id))->pointer = object;
    }
    struct object **objects = NEW_ARRAY(struct object *, profile->objects.count);
    for (size_t i = 0; i < profile->objects.count; i++) {
        const struct profile_object *wanted = &profile->objects.items[i];
        const union map_value *found =
            map_find(&by_key, key_of(profile_text(profile, wanted->path), &wanted->build_id));
        objects[i] = found ? found->pointer : NULL;
    }
    return objects;
}
