#include "analyzer/objects/search/places.h"

#include <errno.h>
#include <unistd.h>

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

static struct error *check_source_map(const char *map)
{
    const char *equals = strchr(map, '=');
    if (!equals || !equals[1])
        return error_create(ERROR_USAGE, "--source-map %s: expected OLD=NEW, as in /build/src=.",
                            map);
    return access(equals + 1, F_OK) == 0
               ? NULL
               : error_from_errno(errno, "--source-map %s: %s", map, equals + 1);
}

static struct error *check_options(const struct object_store_options *options)
{
    TRY(check_option("--sysroot", options->sysroot, true));
    for (size_t i = 0; i < options->symbol_dir_count; i++)
        TRY(check_option("--symbol-dir", options->symbol_dirs[i], true));
    for (size_t i = 0; i < options->source_dir_count; i++)
        TRY(check_option("--source-dir", options->source_dirs[i], true));
    for (size_t i = 0; i < options->source_map_count; i++)
        TRY(check_source_map(options->source_maps[i]));
    TRY(check_option("--kallsyms", options->kallsyms, false));
    return check_option("--vmlinux", options->vmlinux, false);
}

static char *without_final_slashes(const char *path)
{
    size_t length = strlen(path);
    while (length && path[length - 1] == '/')
        length--;
    return mem_format("%.*s", (int)length, path);
}

struct error *shared_places_create(const struct object_store_options *options,
                                   struct shared_places **result)
{
    TRY(check_options(options));
    struct shared_places *shared = *result = NEW(struct shared_places);
    shared->symbol_dirs = (struct symbol_dirs){.folders = options->symbol_dirs,
                                               .count = options->symbol_dir_count,
                                               .reporter = options->reporter};
    if (options->sysroot)
        shared->sysroot = without_final_slashes(options->sysroot);
    if (options->debuginfod_urls)
        shared->debuginfod = debuginfod_create(options->debuginfod_urls, options->reporter);
    uncompressed_files_init(&shared->uncompressed);
    host_describe(&shared->host);
    return NULL;
}

void shared_places_destroy(struct shared_places *shared)
{
    symbol_dirs_free(&shared->symbol_dirs);
    uncompressed_files_free(&shared->uncompressed);
    debuginfod_destroy(shared->debuginfod);
    free(shared->sysroot);
    free(shared);
}
