#include "analyzer/objects/store.h"

#include <stdio.h>

#include "analyzer/objects/file_object.h"
#include "analyzer/objects/fileless_object.h"
#include "analyzer/objects/jit.h"
#include "analyzer/objects/kernel/kernel.h"
#include "analyzer/objects/mapping_kind.h"
#include "analyzer/objects/scope.h"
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

enum {
    /* An object that so many inputs in a row did not map is released. More would cost memory when
     * all inputs differ, and fewer would read files again when a few kinds of input take turns. */
    INPUTS_TO_KEEP = 8
};

struct stored_archive {
    struct archive_contents *contents;
    size_t users; /* Origins, and the store while it is the current archive. */
};

struct stored_origin {
    struct origin origin; /* First, so that a pointer to one is a pointer to the other. */
    struct object_store *store;
    struct stored_archive *archive;
    struct object_base *kernel;
    size_t object_count; /* Of the objects that it showed first. */
    struct arena arena;
};

struct stored_object {
    struct object_base *base;
    struct object_scope scope;
    uint64_t last_origin; /* The number of the last one that mapped it. */
};

/* An object has a second key if an origin shares it although no build id says that it may. */
struct stored_key {
    struct object_scope scope;
    uint32_t object; /* Its place in `objects`. */
};

struct object_store {
    struct search_places places;
    struct kallsyms_cache *kallsyms;
    bool is_child; /* The shared places and the lists of symbols are then its parent's. */
    size_t inputs_to_keep;

    /* These belong to the thread that reads records. */
    VECTOR(struct stored_origin *) origins;
    uint64_t origin_count;
    struct stored_archive *archive;
    VECTOR(struct stored_object) objects;
    VECTOR(uint32_t) free_indices;
    VECTOR(struct stored_key) keys;
    struct id_index key_index;
    /* The objects of earlier origins that have a binary and no build id: from the hash of a path to
     * the latest one's place in `objects`. */
    struct map earlier_files;
};

struct error *object_store_create(const struct object_store_options *options,
                                  struct object_store **result)
{
    struct shared_places *shared;
    TRY(shared_places_create(options, &shared));
    struct object_store *store = *result = NEW(struct object_store);
    *store = (struct object_store){
        .places = {.options = *options, .shared = shared},
        .kallsyms = kallsyms_cache_create(),
        .inputs_to_keep = INPUTS_TO_KEEP,
    };
    store->places.options.sysroot = shared->sysroot;
    return NULL;
}

struct object_store *object_store_create_child(struct object_store *parent,
                                               const struct reporter *reporter,
                                               unsigned child_count)
{
    struct object_store *store = NEW(struct object_store);
    *store = (struct object_store){
        .places = {.options = parent->places.options, .shared = parent->places.shared},
        .kallsyms = parent->kallsyms,
        .is_child = true,
        .inputs_to_keep = max_u64(INPUTS_TO_KEEP / child_count, 1),
    };
    store->places.options.reporter = reporter;
    return store;
}

static void drop_archive(struct stored_archive *archive)
{
    if (!archive || --archive->users)
        return;
    archive_contents_destroy(archive->contents);
    free(archive);
}

static void destroy_origin(struct stored_origin *origin)
{
    drop_archive(origin->archive);
    arena_free(&origin->arena);
    free(origin);
}

static void clear_keys(struct object_store *store)
{
    VECTOR_FREE(&store->keys);
    id_index_free(&store->key_index);
    map_free(&store->earlier_files);
}

void object_store_destroy(struct object_store *store)
{
    if (!store)
        return;
    VECTOR_EACH (stored, &store->objects)
        object_base_destroy(stored->base);
    VECTOR_EACH (origin, &store->origins)
        destroy_origin(*origin);
    drop_archive(store->archive);
    VECTOR_FREE(&store->objects);
    VECTOR_FREE(&store->origins);
    VECTOR_FREE(&store->free_indices);
    clear_keys(store);
    if (!store->is_child) {
        kallsyms_cache_destroy(store->kallsyms);
        shared_places_destroy(store->places.shared);
    }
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

void object_store_start_prefetching(struct object_store *store, struct prefetch_options options)
{
    store->places.prefetcher.options = options;
    store->places.prefetcher.is_on = options.threads > 1;
}

void object_store_stop_prefetching(struct object_store *store)
{
    store->places.prefetcher.is_on = false;
    task_group_wait(&store->places.prefetcher.tasks);
}

static const char *copy_fact(struct arena *arena, const char *text)
{
    return text && *text ? arena_strdup(arena, text) : NULL;
}

struct origin *object_store_add_origin(struct object_store *store, const struct origin_facts *facts)
{
    struct stored_origin *stored = NEW(struct stored_origin);
    *stored = (struct stored_origin){
        .origin = {.places = &store->places, .number = ++store->origin_count, .facts = *facts},
        .store = store,
        .archive = store->archive,
    };
    VECTOR_PUSH(&store->origins, stored);
    struct origin *origin = &stored->origin;
    origin->facts.path = copy_fact(&stored->arena, facts->path);
    origin->facts.host_name = copy_fact(&stored->arena, facts->host_name);
    origin->facts.kernel_release = copy_fact(&stored->arena, facts->kernel_release);
    if (store->archive) {
        store->archive->users++;
        origin->archive = store->archive->contents;
    }
    origin->relation = origin->archive
                           ? HOST_OTHER
                           : host_relation_to(&store->places.shared->host, &origin->facts);
    return origin;
}

bool object_store_uses_archive(const struct object_store *store)
{
    return store->archive;
}

void object_store_use_archive(struct object_store *store, struct archive_contents *archive)
{
    drop_archive(TAKE(store->archive));
    if (archive) {
        store->archive = NEW(struct stored_archive);
        *store->archive = (struct stored_archive){.contents = archive, .users = 1};
    }
}

static struct stored_origin *stored_of(const struct origin *origin)
{
    return (struct stored_origin *)origin;
}

struct object_key {
    const struct object_store *store;
    struct object object;
    struct object_scope scope;
};

static bool key_matches(const void *pointer, uint32_t id)
{
    const struct object_key *key = pointer;
    const struct stored_key *stored = &key->store->keys.items[id];
    const struct object *object = &key->store->objects.items[stored->object].base->object;
    return object->kind == key->object.kind &&
           memcmp(&stored->scope, &key->scope, sizeof key->scope) == 0 &&
           memcmp(object->build_id.bytes, key->object.build_id.bytes, BUILD_ID_MAX) == 0 &&
           strcmp(object->path, key->object.path) == 0;
}

static uint64_t hash_path(const struct object *object)
{
    return hash_bytes(object->path, strlen(object->path));
}

/* The key's place in `keys`. That is the end if it is new, and the caller then adds it. */
static uint32_t intern_key(struct object_store *store, const struct object_key *key)
{
    uint64_t hash =
        hash_combine(hash_path(&key->object), hash_bytes(key->object.build_id.bytes, BUILD_ID_MAX));
    hash = hash_combine(hash, hash_bytes(&key->scope, sizeof key->scope));
    return id_index_intern(&store->key_index, hash, key_matches, key, store->keys.count);
}

/* Returns the object's place in `objects`. */
static uint32_t add_object(struct origin *origin, const struct object_key *key,
                           const struct recorded_mapping *mapping)
{
    struct object_store *store = stored_of(origin)->store;
    enum object_kind kind = key->object.kind;
    struct object_base *base = object_base_create(ops_of_kind[kind], &key->object, origin, mapping);
    const union map_value *earlier = map_find(&store->earlier_files, hash_path(&key->object));
    if (earlier && file_object_can_share(store->objects.items[earlier->number].base, base)) {
        object_base_destroy(base);
        return earlier->number;
    }
    if (kind == OBJECT_KERNEL || kind == OBJECT_MODULE)
        kernel_object_init(base, kind == OBJECT_KERNEL ? base : stored_of(origin)->kernel,
                           store->kallsyms);
    base->object.index = store->free_indices.count
                             ? store->free_indices.items[--store->free_indices.count]
                             : store->objects.count;
    stored_of(origin)->object_count++;
    VECTOR_PUSH(&store->objects, (struct stored_object){.base = base, .scope = key->scope});
    return store->objects.count - 1;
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
    key.scope = object_scope_of(origin, &key.object, mapping);
    uint32_t id = intern_key(store, &key);
    if (id == store->keys.count)
        VECTOR_PUSH(&store->keys, (struct stored_key){.scope = key.scope,
                                                      .object = add_object(origin, &key, mapping)});
    struct stored_object *stored = &store->objects.items[store->keys.items[id].object];
    stored->last_origin = origin->number;
    return stored->base;
}

static void release_objects(struct object_store *store, object_forgetter *forget, void *context)
{
    size_t kept = 0;
    VECTOR_EACH (stored, &store->objects) {
        struct object_base *base = stored->base;
        bool can_be_shared = !stored->scope.owner || file_object_is_shareable(base);
        if (can_be_shared && store->origin_count - stored->last_origin < store->inputs_to_keep) {
            store->objects.items[kept++] = *stored;
            continue;
        }
        forget(context, &base->object);
        VECTOR_PUSH(&store->free_indices, base->object.index);
        stored_of(base->target.origin)->object_count--;
        object_base_destroy(base);
    }
    store->objects.count = kept;
}

static void release_origins(struct object_store *store)
{
    size_t kept = 0;
    VECTOR_EACH (origin, &store->origins) {
        if ((*origin)->object_count)
            store->origins.items[kept++] = *origin;
        else
            destroy_origin(*origin);
    }
    store->origins.count = kept;
}

void object_store_begin_input(struct object_store *store, object_forgetter *forget, void *context)
{
    if (forget) {
        release_objects(store, forget, context);
        release_origins(store);
    }
    kallsyms_cache_begin_input(store->kallsyms, INPUTS_TO_KEEP);
    clear_keys(store);
    for (size_t i = 0; i < store->objects.count; i++) {
        const struct stored_object *stored = &store->objects.items[i];
        struct object_key key = {
            .store = store, .object = stored->base->object, .scope = stored->scope};
        if (!stored->scope.owner && intern_key(store, &key) == store->keys.count)
            VECTOR_PUSH(&store->keys, (struct stored_key){.scope = key.scope, .object = i});
        if (file_object_is_shareable(stored->base))
            map_insert(&store->earlier_files, hash_path(&key.object))->number = i;
    }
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
    struct arena *arena = &stored_of(origin)->arena;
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
