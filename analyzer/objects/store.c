#include "analyzer/objects/store.h"

#include <stdio.h>

#include "analyzer/objects/file_object.h"
#include "analyzer/objects/fileless_object.h"
#include "analyzer/objects/jit.h"
#include "analyzer/objects/kernel/kernel.h"
#include "analyzer/objects/mapping_kind.h"
#include "analyzer/objects/pack/layout.h"
#include "base/hash.h"
#include "formats/archive/contents.h"

static const struct object_ops *const ops_of_kind[] = {
    [OBJECT_FILE] = &file_object_ops,
    [OBJECT_VDSO] = &file_object_ops,
    [OBJECT_SPECIAL] = &special_object_ops,
    [OBJECT_JIT] = &jit_object_ops,
    [OBJECT_KERNEL] = &kernel_object_ops,
    [OBJECT_MODULE] = &kernel_object_ops,
    [OBJECT_KERNEL_SYMBOL] = &kernel_symbol_object_ops,
};

/* Mappings show the same object if this, the kind, the path and the build id are the same. A member
 * that does not matter for a kind of object is 0. */
struct object_scope {
    uint64_t owner; /* The origin's number, or 0 if several may share the object. */
    uint64_t device, inode, generation;
    uint64_t start, length, offset; /* Of the kernel's mappings. */
    uint64_t packed_files;          /* The fingerprint of an archive's files for the object. */
    uint64_t is_32_bit_vdso;
};

struct stored_object {
    struct object_base *base;
    struct object_scope scope;
};

struct stored_origin {
    struct origin origin; /* First, so that a pointer to one is a pointer to the other. */
    struct object_store *store;
    uint64_t number; /* From 1. */
    struct object_base *kernel;
};

struct object_store {
    struct search_places places;
    struct kallsyms_cache *kallsyms;

    /* These belong to the thread that reads records. */
    struct arena arena;
    VECTOR(struct stored_object) objects;
    struct id_index index;
    uint64_t origin_count;
    struct archive_contents *archive;
    VECTOR(struct archive_contents *) archives;
};

struct error *object_store_create(const struct object_store_options *options,
                                  struct object_store **result)
{
    TRY(search_places_check(options));
    struct object_store *store = *result = NEW(struct object_store);
    search_places_init(&store->places, options);
    store->kallsyms = kallsyms_cache_create();
    return NULL;
}

static void release_object(struct object_base *base)
{
    if (base->ops->release)
        base->ops->release(base);
    source_files_free(&base->sources);
    pthread_mutex_destroy(&base->sources_lock);
    search_target_free(&base->target);
}

void object_store_destroy(struct object_store *store)
{
    if (!store)
        return;
    VECTOR_EACH (stored, &store->objects)
        release_object(stored->base);
    VECTOR_EACH (archive, &store->archives)
        archive_contents_destroy(*archive);
    VECTOR_FREE(&store->objects);
    VECTOR_FREE(&store->archives);
    id_index_free(&store->index);
    kallsyms_cache_destroy(store->kallsyms);
    search_places_free(&store->places);
    arena_free(&store->arena);
    free(store);
}

size_t object_store_count(const struct object_store *store)
{
    return store->objects.count;
}

struct object *object_store_get(const struct object_store *store, size_t index)
{
    return &store->objects.items[index].base->object;
}

static const char *copy_fact(struct arena *arena, const char *text)
{
    return text && *text ? arena_strdup(arena, text) : NULL;
}

struct origin *object_store_add_origin(struct object_store *store, const struct origin_facts *facts)
{
    struct stored_origin *stored = ARENA_NEW(&store->arena, struct stored_origin);
    *stored = (struct stored_origin){
        .origin = {.places = &store->places, .facts = *facts, .archive = store->archive},
        .store = store,
        .number = ++store->origin_count,
    };
    struct origin *origin = &stored->origin;
    origin->facts.path = copy_fact(&store->arena, facts->path);
    origin->facts.host_name = copy_fact(&store->arena, facts->host_name);
    origin->facts.kernel_release = copy_fact(&store->arena, facts->kernel_release);
    origin->relation =
        origin->archive ? HOST_OTHER : host_relation_to(&store->places.host, &origin->facts);
    return origin;
}

void object_store_use_archive(struct object_store *store, struct archive_contents *archive)
{
    store->archive = archive;
    if (archive)
        VECTOR_PUSH(&store->archives, archive);
}

static struct stored_origin *stored_of(struct origin *origin)
{
    return (struct stored_origin *)origin;
}

static struct object_scope inode_scope(uint64_t owner, const struct recorded_mapping *mapping)
{
    uint64_t device = (uint64_t)mapping->device_major << 32 | mapping->device_minor;
    return (struct object_scope){.owner = owner,
                                 .device = device,
                                 .inode = mapping->inode,
                                 .generation = mapping->inode_generation};
}

/* Inputs share an object if the search for its files must come out the same for each. */
static struct object_scope file_scope(struct origin *origin, const struct object *object,
                                      const struct recorded_mapping *mapping)
{
    if (!object->build_id.size)
        return inode_scope(stored_of(origin)->number, mapping);
    if (!origin->archive)
        return origin->relation == HOST_SAME ? inode_scope(0, mapping) : (struct object_scope){0};
    struct object named = *object;
    CLEANUP(arena_free) struct arena arena = {0};
    named.name = name_of_object(&arena, object->kind, path_of_file(&arena, object->path));
    if (packed_doubts_id(origin->archive, &named, mapping))
        return inode_scope(stored_of(origin)->number, mapping);
    return (struct object_scope){.packed_files =
                                     packed_fingerprint(origin->archive, &named, mapping)};
}

static struct object_scope scope_of(struct origin *origin, const struct object *object,
                                    const struct recorded_mapping *mapping)
{
    if (object->kind == OBJECT_FILE)
        return file_scope(origin, object, mapping);
    if (object->kind == OBJECT_SPECIAL)
        return (struct object_scope){0};
    if (object->kind == OBJECT_JIT)
        return (struct object_scope){.owner = stored_of(origin)->number};
    if (object->kind != OBJECT_VDSO)
        return (struct object_scope){.owner = stored_of(origin)->number,
                                     .start = mapping->start,
                                     .length = mapping->length,
                                     .offset = mapping->offset};
    struct object_scope scope = file_scope(origin, object, mapping);
    scope.is_32_bit_vdso = mapping->start <= UINT32_MAX;
    return scope;
}

struct object_key {
    const struct object_store *store;
    struct object object;
    struct object_scope scope;
};

static bool object_matches(const void *pointer, uint32_t id)
{
    const struct object_key *key = pointer;
    const struct stored_object *stored = &key->store->objects.items[id];
    const struct object *object = &stored->base->object;
    return object->kind == key->object.kind &&
           memcmp(&stored->scope, &key->scope, sizeof key->scope) == 0 &&
           memcmp(object->build_id.bytes, key->object.build_id.bytes, BUILD_ID_MAX) == 0 &&
           strcmp(object->path, key->object.path) == 0;
}

static uint64_t hash_key(const struct object_key *key)
{
    uint64_t hash = hash_bytes(key->object.path, strlen(key->object.path));
    hash = hash_combine(hash, hash_bytes(key->object.build_id.bytes, BUILD_ID_MAX));
    return hash_combine(hash, hash_bytes(&key->scope, sizeof key->scope));
}

static struct object_base *add_object(struct origin *origin, const struct object_key *key,
                                      const struct recorded_mapping *mapping)
{
    struct object_store *store = stored_of(origin)->store;
    enum object_kind kind = key->object.kind;
    struct object_base *base = arena_alloc(&store->arena, ops_of_kind[kind]->size);
    *base = (struct object_base){
        .object = key->object,
        .ops = ops_of_kind[kind],
        .target = {.object = &base->object, .origin = origin, .mapping = *mapping},
    };
    struct search_target *target = &base->target;
    search_log_init(&target->log);
    pthread_mutex_init(&base->sources_lock, NULL);
    target->mapping.path = arena_strdup(&store->arena, mapping->path);
    base->object.index = store->objects.count;
    base->object.path = key->object.path == mapping->path
                            ? target->mapping.path
                            : arena_strdup(&store->arena, key->object.path);
    target->file_path = path_of_file(&store->arena, base->object.path);
    base->object.name = name_of_object(&store->arena, kind, target->file_path);
    if (kind == OBJECT_KERNEL || kind == OBJECT_MODULE)
        kernel_object_init(base, kind == OBJECT_KERNEL ? base : stored_of(origin)->kernel,
                           store->kallsyms);
    VECTOR_PUSH(&store->objects, (struct stored_object){.base = base, .scope = key->scope});
    return base;
}

static struct object_base *intern(struct origin *origin, enum object_kind kind,
                                  const struct recorded_mapping *mapping)
{
    struct object_store *store = stored_of(origin)->store;
    struct object_key key = {
        .store = store,
        .object = {.kind = kind, .path = mapping->path, .build_id = mapping->build_id}};
    char jit_path[sizeof "/tmp/perf-4294967295.map"];
    if (kind == OBJECT_JIT) {
        snprintf(jit_path, sizeof jit_path, "/tmp/perf-%u.map", mapping->pid);
        key.object = (struct object){.kind = kind, .path = jit_path, .needs_time = true};
    } else if (kind == OBJECT_KERNEL) {
        key.object.path = KERNEL_PATH;
        if (!mapping->build_id.size)
            key.object.build_id = origin->facts.kernel_build_id;
    }
    key.scope = scope_of(origin, &key.object, mapping);
    uint32_t id =
        id_index_intern(&store->index, hash_key(&key), object_matches, &key, store->objects.count);
    return id < store->objects.count ? store->objects.items[id].base
                                     : add_object(origin, &key, mapping);
}

struct object *origin_kernel(struct origin *origin)
{
    if (!stored_of(origin)->kernel)
        stored_of(origin)->kernel =
            intern(origin, OBJECT_KERNEL,
                   &(struct recorded_mapping){.path = KERNEL_PATH, .is_kernel = true});
    return &stored_of(origin)->kernel->object;
}

struct object *origin_intern(struct origin *origin, const struct recorded_mapping *mapping)
{
    struct arena *arena = &stored_of(origin)->store->arena;
    enum object_kind kind = mapping_kind(mapping);
    /* With --buildid-mmap only this mapping has the kernel's id. Once there is a kernel object,
     * samples may be under way, and other threads may be reading the facts. */
    if (kind == OBJECT_KERNEL && !stored_of(origin)->kernel && !origin->facts.kernel_build_id.size)
        origin->facts.kernel_build_id = mapping->build_id;
    if (kind == OBJECT_MODULE)
        origin_kernel(origin);
    if (kind == OBJECT_FILE && !origin->first_file) {
        struct recorded_mapping *first = arena_copy(arena, mapping, sizeof *mapping);
        first->path = arena_strdup(arena, mapping->path);
        origin->first_file = first;
    }
    struct object_base *base = intern(origin, kind, mapping);
    if (kind == OBJECT_KERNEL)
        stored_of(origin)->kernel = base;
    if (kind == OBJECT_JIT && is_jitdump_path(mapping->path))
        jit_announce_dump(base, mapping);
    return &base->object;
}

struct error *object_store_open_file(struct object_store *store, const char *path,
                                     struct object **object)
{
    struct origin *origin = object_store_add_origin(store, &(struct origin_facts){0});
    AUTO_FREE char *absolute = realpath(path, NULL);
    struct object_base *base =
        intern(origin, OBJECT_FILE, &(struct recorded_mapping){.path = absolute ? absolute : path});
    *object = &base->object;
    return error_prefix(file_object_open_named(base, path), "%s", path);
}
