#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "analyzer/objects/debuginfod.h"
#include "analyzer/objects/find.h"
#include "analyzer/objects/jit.h"
#include "analyzer/objects/kernel/kallsyms_cache.h"
#include "analyzer/objects/mapping_kind.h"
#include "analyzer/objects/pack/packed.h"
#include "formats/archive/contents.h"

static struct error *check_option(const char *option, const char *path, bool is_folder)
{
    struct stat status;
    if (!path)
        return NULL;
    if (stat(path, &status) != 0 || access(path, is_folder ? X_OK : R_OK) != 0)
        return error_from_errno(errno, "%s %s", option, path);
    if (is_folder != S_ISDIR(status.st_mode))
        return error_from_errno(is_folder ? ENOTDIR : EISDIR, "%s %s", option, path);
    return NULL;
}

static const char *without_final_slashes(struct arena *arena, const char *path)
{
    size_t length = strlen(path);
    while (length && path[length - 1] == '/')
        length--;
    return arena_strndup(arena, path, length);
}

struct error *object_store_create(const struct object_store_options *options,
                                  struct object_store **result)
{
    TRY(check_option("--sysroot", options->sysroot, true));
    for (size_t i = 0; i < options->symbol_dir_count; i++)
        TRY(check_option("--symbol-dir", options->symbol_dirs[i], true));
    TRY(check_option("--kallsyms", options->kallsyms, false));
    TRY(check_option("--vmlinux", options->vmlinux, false));

    struct object_store *store = *result = NEW(struct object_store);
    store->options = *options;
    if (options->sysroot)
        store->options.sysroot = without_final_slashes(&store->arena, options->sysroot);
    store->symbol_dirs = (struct symbol_dirs){options->symbol_dirs, options->symbol_dir_count};
    store->kallsyms = kallsyms_cache_create();
    if (options->debuginfod_urls)
        store->debuginfod = debuginfod_create(options->reporter);
    uncompressed_files_init(&store->uncompressed);
    host_describe(&store->host);
    return NULL;
}

void object_store_destroy(struct object_store *store)
{
    if (!store)
        return;
    VECTOR_EACH (state, &store->objects)
        object_state_free(*state);
    VECTOR_EACH (archive, &store->archives)
        archive_contents_destroy(*archive);
    VECTOR_FREE(&store->objects);
    VECTOR_FREE(&store->archives);
    id_index_free(&store->index);
    symbol_dirs_free(&store->symbol_dirs);
    kallsyms_cache_destroy(store->kallsyms);
    uncompressed_files_free(&store->uncompressed);
    debuginfod_destroy(store->debuginfod);
    arena_free(&store->arena);
    free(store);
}

size_t object_store_count(const struct object_store *store)
{
    return store->objects.count;
}

struct object *object_store_get(const struct object_store *store, size_t index)
{
    return &store->objects.items[index]->object;
}

static const char *copy_fact(struct arena *arena, const char *text)
{
    return text && *text ? arena_strdup(arena, text) : NULL;
}

struct origin *object_store_add_origin(struct object_store *store, const struct origin_facts *facts)
{
    struct origin *origin = ARENA_NEW(&store->arena, struct origin);
    *origin = (struct origin){store, *facts, ++store->origin_count, store->archive};
    origin->facts.path = copy_fact(&store->arena, facts->path);
    origin->facts.host_name = copy_fact(&store->arena, facts->host_name);
    origin->facts.kernel_release = copy_fact(&store->arena, facts->kernel_release);
    origin->relation =
        origin->archive ? HOST_OTHER : host_relation_to(&store->host, &origin->facts);
    return origin;
}

void object_store_use_archive(struct object_store *store, struct archive_contents *archive)
{
    store->archive = archive;
    if (archive)
        VECTOR_PUSH(&store->archives, archive);
}

static struct object_scope inode_scope(uint64_t owner, const struct recorded_mapping *mapping)
{
    uint64_t device = (uint64_t)mapping->device_major << 32 | mapping->device_minor;
    return (struct object_scope){owner, {device, mapping->inode, mapping->inode_generation}};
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
    return (struct object_scope){
        0, {UINT64_MAX, packed_fingerprint(origin->archive, &named, mapping)}};
}

static struct object_scope scope_of(const struct origin *origin, const struct object *object,
                                    const struct recorded_mapping *mapping)
{
    if (object->kind == OBJECT_FILE)
        return file_scope(origin, object, mapping);
    if (object->kind == OBJECT_SPECIAL)
        return (struct object_scope){0};
    if (object->kind == OBJECT_JIT)
        return (struct object_scope){origin->number};
    if (object->kind != OBJECT_VDSO)
        return (struct object_scope){origin->number,
                                     {mapping->start, mapping->length, mapping->offset}};
    struct object_scope scope = file_scope(origin, object, mapping);
    scope.values[2] = mapping->start <= UINT32_MAX;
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
    const struct object_state *state = key->store->objects.items[id];
    return state->object.kind == key->object.kind &&
           memcmp(&state->scope, &key->scope, sizeof key->scope) == 0 &&
           memcmp(state->object.build_id.bytes, key->object.build_id.bytes, BUILD_ID_MAX) == 0 &&
           strcmp(state->object.path, key->object.path) == 0;
}

static uint64_t hash_key(const struct object_key *key)
{
    uint64_t hash = hash_bytes(key->object.path, strlen(key->object.path));
    hash = hash_combine(hash, hash_bytes(key->object.build_id.bytes, BUILD_ID_MAX));
    return hash_combine(hash, hash_bytes(&key->scope, sizeof key->scope));
}

static struct object_state *add_object(struct origin *origin, const struct object_key *key,
                                       const struct recorded_mapping *mapping)
{
    struct object_store *store = origin->store;
    struct object_state *state = ARENA_NEW(&store->arena, struct object_state);
    *state = (struct object_state){key->object, key->scope, origin, *mapping};
    state->mapping.path = arena_strdup(&store->arena, mapping->path);
    state->object.index = store->objects.count;
    state->object.path = key->object.path == mapping->path
                             ? state->mapping.path
                             : arena_strdup(&store->arena, key->object.path);
    state->file_path = path_of_file(&store->arena, state->object.path);
    state->object.name = name_of_object(&store->arena, key->object.kind, state->file_path);
    state->kernel = origin->kernel;
    pthread_mutex_init(&state->lock, NULL);
    if (key->object.kind == OBJECT_JIT)
        jit_prepare(state, &store->arena);
    VECTOR_PUSH(&store->objects, state);
    return state;
}

static struct object_state *intern(struct origin *origin, enum object_kind kind,
                                   const struct recorded_mapping *mapping)
{
    struct object_store *store = origin->store;
    struct object_key key = {store,
                             {.kind = kind, .path = mapping->path, .build_id = mapping->build_id}};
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
    return id < store->objects.count ? store->objects.items[id] : add_object(origin, &key, mapping);
}

struct object *origin_kernel(struct origin *origin)
{
    if (!origin->kernel)
        origin->kernel = intern(origin, OBJECT_KERNEL,
                                &(struct recorded_mapping){.path = KERNEL_PATH, .is_kernel = true});
    return &origin->kernel->object;
}

struct object *origin_intern(struct origin *origin, const struct recorded_mapping *mapping)
{
    struct arena *arena = &origin->store->arena;
    enum object_kind kind = mapping_kind(mapping);
    if (kind == OBJECT_MODULE)
        origin_kernel(origin);
    if (kind == OBJECT_FILE && !origin->first_file) {
        struct recorded_mapping *first = arena_copy(arena, mapping, sizeof *mapping);
        first->path = arena_strdup(arena, mapping->path);
        origin->first_file = first;
    }
    struct object_state *state = intern(origin, kind, mapping);
    if (kind == OBJECT_KERNEL)
        origin->kernel = state;
    if (kind == OBJECT_JIT && is_jitdump_path(mapping->path))
        jit_announce_dump(state, mapping);
    return &state->object;
}

struct error *object_store_open_file(struct object_store *store, const char *path,
                                     struct object **object)
{
    struct origin *origin = object_store_add_origin(store, &(struct origin_facts){0});
    AUTO_FREE char *absolute = realpath(path, NULL);
    struct object_state *state =
        intern(origin, OBJECT_FILE, &(struct recorded_mapping){.path = absolute ? absolute : path});
    *object = &state->object;
    return error_prefix(find_named_file(state, path), "%s", path);
}
