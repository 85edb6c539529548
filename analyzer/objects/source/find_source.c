#include "analyzer/objects/source/find_source.h"

#include "analyzer/objects/pack/layout.h"
#include "analyzer/objects/search/search.h"
#include "base/text.h"
#include "formats/archive/contents.h"
#include "formats/dwarf/file_checksums.h"

struct named_source {
    const char *path;
    struct source_file file;
};

/* The files that an object's source paths come from. */
struct path_authors {
    enum file_provenance provenance; /* The least trusted among them. */
    const char *binary_path;         /* On this machine, or NULL. */
};

struct source_search {
    struct search search;
    const struct elf_image *dwarf;
    const char *path;
    struct path_authors authors;
    const char *refusal; /* Of the first file that was there. */
    struct source_file *found;
};

static struct path_authors find_authors(struct search_log *log)
{
    SCOPED_LOCK(&log->lock);
    struct path_authors authors = {0};
    enum file_provenance of_binary = FILE_LOCAL;
    bool has_debug_file = false;
    VECTOR_EACH (entry, &log->entries) {
        enum search_goal goal = entry->step.goal;
        if (entry->step.outcome != SEARCH_USED)
            continue;
        if (goal == GOAL_BINARY) {
            of_binary = entry->provenance;
            authors.binary_path = entry->path;
        } else if (goal != GOAL_SOURCE && goal != GOAL_KALLSYMS && goal != GOAL_JIT_MAP) {
            authors.provenance = max_u64(authors.provenance, entry->provenance);
            has_debug_file |= goal == GOAL_DEBUG_FILE;
        }
    }
    if (!has_debug_file)
        authors.provenance = max_u64(authors.provenance, of_binary);
    return authors;
}

/* An archive does not keep its binaries' times, but none is later than the archive's own. */
static bool is_newer_than_binary(const struct source_search *search, const struct stat *source)
{
    const struct archive_contents *archive = search->search.target->origin->archive;
    struct stat binary = {0};
    if (search->authors.binary_path)
        stat(search->authors.binary_path, &binary);
    else if (archive)
        binary.st_mtim = archive_modified(archive);
    return binary.st_mtim.tv_sec && time_is_later(source->st_mtim, binary.st_mtim);
}

static struct error *read_text(struct search *search, const struct candidate *file,
                               struct bytes *text)
{
    if (max_u64(file->status.st_size, file->bytes.size) > MAX_SOURCE_SIZE)
        return error_create(ERROR_UNSUPPORTED, "it is larger than %d MB", MAX_SOURCE_SIZE >> 20);
    TRY(search_map(search, file, text));
    if (text->size && memchr(text->data, '\0', text->size))
        return error_create(ERROR_CORRUPT, "it is not text");
    return NULL;
}

static void examine_source(struct search *base, const struct candidate *file)
{
    struct source_search *search = (struct source_search *)base;
    struct search_target *target = base->target;
    const struct reporter *reporter = search_options(target)->reporter;
    struct bytes text = {0};
    struct error *error = read_text(base, file, &text);
    enum checksum_verdict verdict = error || !search->dwarf
                                        ? CHECKSUM_UNKNOWN
                                        : dwarf_check_source(search->dwarf, search->path, text);
    if (verdict == CHECKSUM_DIFFERS)
        error =
            error_create(ERROR_CORRUPT, "it is not the file that was compiled: its MD5 checksum "
                                        "differs from the one in the debug information");
    if (error) {
        AUTO_FREE char *refusal = mem_format("%s is not used: %s", file->place, error->message);
        if (!search->refusal)
            search->refusal = search_log_keep(&target->log, refusal);
        search_fail(base, file->place, error);
        return;
    }
    if (verdict == CHECKSUM_UNKNOWN && file->fd >= 0 && !base->is_on_server &&
        is_newer_than_binary(search, &file->status))
        report(reporter, REPORT_WARNING,
               "%s is newer than %s, so its lines may not be the ones that were compiled",
               file->place, target->object->name);
    search_accept(base, file, NULL, text);
    search->found->place = search_log_keep(&target->log, file->place);
    source_file_set_text(search->found, text);
    base->over = true;
}

/* A local build's source tree may hold symbolic links to anywhere. For other paths, neither a link
 * nor ".." leads out of the folder. */
static void search_folder(struct source_search *search, const char *folder, const char *relative)
{
    if (search->authors.provenance == FILE_LOCAL)
        search_in(&search->search, NULL, "%s%s%s", folder, *relative ? "/" : "", relative);
    else
        search_in(&search->search, folder, "%s", relative);
}

/* What follows a folder in a path, or NULL if the path is not in it. The folder "" holds all
 * relative paths. */
static const char *path_below(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    if (!length)
        return *path == '/' ? NULL : path;
    if (strncmp(path, folder, length) != 0)
        return NULL;
    if (folder[length - 1] == '/' || !path[length])
        return path + length;
    return path[length] == '/' ? path + length + 1 : NULL;
}

static void search_source_map(struct source_search *search, const char *map)
{
    const char *equals = strchr(map, '=');
    AUTO_FREE char *old = mem_format("%.*s", (int)(equals - map), map);
    path_simplify(old);
    const char *rest = path_below(search->path, old);
    if (rest)
        search_folder(search, equals + 1, rest);
}

/* Tries a/b/c.c, then b/c.c, then c.c. */
static void search_source_dir(struct source_search *search, const char *folder)
{
    for (const char *rest = search->path; rest; rest = strchr(rest, '/')) {
        rest += strspn(rest, "/");
        if (*rest && !text_starts_with(rest, "../"))
            search_folder(search, folder, rest);
    }
}

/* -ffile-prefix-map leaves paths relative. Those of a distribution's files say nothing about the
 * current folder. */
static void search_compile_directory(struct source_search *search)
{
    const char *path = search->path, *binary = search->authors.binary_path;
    if (search->authors.provenance == FILE_IN_PROCESS)
        search_live_root(&search->search, path);
    if (search->authors.provenance != FILE_LOCAL)
        return;
    bool is_installed =
        binary && (text_starts_with(binary, "/usr/") || text_starts_with(binary, "/lib"));
    if (*path == '/' || !is_installed)
        search_in(&search->search, NULL, "%s", path);
    if (*path != '/' && binary && !is_installed) {
        AUTO_FREE char *folder = path_directory(binary);
        search_folder(search, folder, path);
    }
}

static void search_servers(struct source_search *search)
{
    if (!search->dwarf)
        return;
    /* A server knows a relative path by a slash in front. */
    AUTO_FREE char *absolute = mem_format("%s%s", *search->path == '/' ? "" : "/", search->path);
    search_debuginfod(&search->search,
                      (struct debuginfod_request){.kind = DEBUGINFOD_SOURCE,
                                                  .build_id = search->dwarf->full_build_id,
                                                  .source_path = absolute});
}

static const char *explain_absence(const struct source_search *search)
{
    const struct object_store_options *options = search_options(search->search.target);
    if (search->refusal)
        return search->refusal;
    if (search->authors.provenance != FILE_FOREIGN || options->source_dir_count ||
        options->source_map_count)
        return "it was not found; give its folder with --source-dir or --source-map";
    return "paths from an archive, a sysroot or a server are not opened on this machine; give its "
           "folder with --source-dir or --source-map";
}

static void find_source(struct search_target *target, const struct elf_image *dwarf,
                        struct named_source *source)
{
    const struct object_store_options *options = search_options(target);
    AUTO_FREE char *member = packed_source_member(source->path);
    struct source_search search = {
        .search = {.target = target,
                   .goal = GOAL_SOURCE,
                   .member = member,
                   .examine = examine_source},
        .dwarf = dwarf,
        .path = source->path,
        .authors = find_authors(&target->log),
        .found = &source->file,
    };
    search_archive(&search.search);
    for (size_t i = 0; i < options->source_map_count; i++)
        search_source_map(&search, options->source_maps[i]);
    for (size_t i = 0; i < options->source_dir_count; i++)
        search_source_dir(&search, options->source_dirs[i]);
    search_compile_directory(&search);
    search_servers(&search);
    if (source->file.place)
        return;
    source->file.problem = explain_absence(&search);
    if (search.refusal)
        report(options->reporter, REPORT_WARNING, "%s", search.refusal);
}

struct source_key {
    const struct source_files *files;
    const char *path;
};

static bool has_path(const void *pointer, uint32_t id)
{
    const struct source_key *key = pointer;
    return strcmp(key->files->files.items[id]->path, key->path) == 0;
}

const struct source_file *source_files_get(struct source_files *files, struct search_target *target,
                                           const struct elf_image *dwarf, const char *path)
{
    struct source_key key = {.files = files, .path = path};
    uint32_t id = id_index_intern(&files->index, hash_bytes(path, strlen(path)), has_path, &key,
                                  files->files.count);
    if (id == files->files.count) {
        struct named_source *source = NEW(struct named_source);
        source->path = search_log_keep(&target->log, path);
        VECTOR_PUSH(&files->files, source);
        find_source(target, dwarf, source);
    }
    return &files->files.items[id]->file;
}

void source_files_free(struct source_files *files)
{
    VECTOR_EACH (source, &files->files) {
        source_file_free(&(*source)->file);
        free(*source);
    }
    VECTOR_FREE(&files->files);
    id_index_free(&files->index);
}
