#include "analyzer/objects/pack/sources.h"

#include "analyzer/objects/object.h"
#include "analyzer/objects/profile_objects.h"
#include "base/sorted.h"

enum {
    /* Every byte of a function is looked up, this many at a time. More would take more memory, and
     * fewer would read a unit's DWARF more often. */
    ADDRESSES_AT_ONCE = 1 << 20,
    /* No compiled function is larger, so such a symbol's size is wrong. */
    MAX_FUNCTION_SIZE = 16 << 20,
};

struct object_sources {
    struct string_pool paths;
    struct map functions; /* From the start of each to its end. */
};

static void note_paths(void *context, size_t index __attribute__((unused)),
                       const struct named_address *named)
{
    for (size_t i = 0; i < named->frame_count; i++)
        string_pool_add_text(context, named->frames[i].file);
}

static void list_paths_in_functions(struct object *object, struct object_sources *sources,
                                    unsigned threads)
{
    AUTO_VECTOR VECTOR(struct range) functions = {0};
    for (size_t i = 0; i < sources->functions.count; i++)
        VECTOR_PUSH(&functions, (struct range){sources->functions.entries[i].key,
                                               sources->functions.entries[i].value.number});
    VECTOR_SORT(&functions, compare_leading_addresses);
    AUTO_VECTOR VECTOR(uint64_t) addresses = {0};
    uint64_t next = 0;
    VECTOR_EACH (function, &functions) {
        for (next = max_u64(next, function->start); next < function->end; next++)
            VECTOR_PUSH(&addresses, next);
        if (addresses.count < ADDRESSES_AT_ONCE && function != &VECTOR_LAST(&functions))
            continue;
        object_name_addresses(object, &(struct naming_request){.addresses = addresses.items,
                                                               .count = addresses.count,
                                                               .lines = true,
                                                               .threads = threads,
                                                               .deliver = note_paths,
                                                               .context = &sources->paths});
        addresses.count = 0;
    }
}

struct source_counts pack_find_sources(struct object_store *store, const struct profile *profile,
                                       unsigned threads)
{
    AUTO_FREE struct object **objects = profile_objects_in_store(profile, store);
    AUTO_FREE struct object_sources *sources =
        NEW_ARRAY(struct object_sources, profile->objects.count);
    VECTOR_EACH (location, &profile->locations) {
        if (location->object == NO_ID || !objects[location->object] || !location->file)
            continue;
        struct object_sources *own = &sources[location->object];
        string_pool_add_text(&own->paths, profile_text(profile, location->file));
        struct range function;
        if (object_function_at(objects[location->object], location->address, &function) &&
            function.end - function.start <= MAX_FUNCTION_SIZE)
            map_insert(&own->functions, function.start)->number = function.end;
    }
    struct source_counts counts = {0};
    for (size_t i = 0; i < profile->objects.count; i++) {
        list_paths_in_functions(objects[i], &sources[i], threads);
        VECTOR_EACH (path, &sources[i].paths.strings) {
            if (object_source(objects[i], path->text)->place)
                counts.found++;
            else
                counts.missing++;
        }
        string_pool_free(&sources[i].paths);
        map_free(&sources[i].functions);
    }
    return counts;
}
