#include "analyzer/objects/search/search.h"

#include <errno.h>
#include <unistd.h>

#include "base/text.h"

static const char *const goal_names[GOAL_COUNT] = {
    [GOAL_BINARY] = "binary",         [GOAL_DEBUG_FILE] = "debug file",
    [GOAL_ALT_DWARF] = "dwz file",    [GOAL_SPLIT_DWARF] = "split DWARF",
    [GOAL_KALLSYMS] = "symbol list",  [GOAL_JIT_MAP] = "JIT map",
    [GOAL_JIT_DUMP] = "jitdump file", [GOAL_SOURCE] = "source",
};

static size_t log_step(struct search *search, struct logged_step entry, const struct build_id *id)
{
    struct search_target *target = search->target;
    entry.is_guess = search->is_guessing;
    entry.is_expected = target->origin->relation == HOST_OTHER && !search_options(target)->sysroot;
    entry.step.goal = search->goal;
    entry.step.build_id = id ? *id : (struct build_id){0};
    report(search_options(target)->reporter, REPORT_DETAIL, "%s: %s at %s: %s",
           target->object->name, goal_names[search->goal], entry.step.place,
           *entry.step.reason ? entry.step.reason : "found");
    size_t index = search_log_add(&target->log, entry);
    if (!search->step_count++)
        search->first_step = index;
    return index;
}

static bool was_tried(const struct search *search, const char *place)
{
    return search->step_count &&
           search_log_has(&search->target->log, search->first_step, search->goal, place);
}

void search_reject(struct search *search, const char *place, enum search_outcome outcome,
                   const struct build_id *id, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *reason = mem_vformat(format, arguments);
    va_end(arguments);
    log_step(search,
             (struct logged_step){.step = {.outcome = outcome, .place = place, .reason = reason}},
             id);
}

void search_fail(struct search *search, const char *place, struct error *error)
{
    enum search_outcome outcome = error->kind == ERROR_NOT_FOUND ? SEARCH_ABSENT : SEARCH_UNUSABLE;
    if (error->is_shortage) {
        outcome = SEARCH_SHORTAGE;
        if (!search_log_has_shortage(&search->target->log))
            report(search_options(search->target)->reporter, REPORT_WARNING,
                   "%s: its %s at %s is not used: %s; " SHORTAGE_ADVICE,
                   search->target->object->name, goal_names[search->goal], place, error->message);
    }
    search_reject(search, place, outcome, NULL, "%s", error->message);
    error_destroy(error);
}

static enum file_provenance provenance_of(const struct search *search, const struct candidate *file)
{
    if (file->is_packed || search->is_on_server ||
        (file->root && file->root == search_options(search->target)->sysroot))
        return FILE_FOREIGN;
    return file->path && text_starts_with(file->path, "/proc/") ? FILE_IN_PROCESS : FILE_LOCAL;
}

void search_accept(struct search *search, const struct candidate *candidate,
                   const struct build_id *id, struct bytes bytes)
{
    if (search->has_accepted)
        search_log_supersede(&search->target->log, search->accepted_step);
    struct logged_step entry = {
        .step = {.outcome = SEARCH_USED, .place = candidate->place, .reason = ""},
        .member = search->member,
        .bytes = bytes,
        .path = candidate->path,
        .provenance = provenance_of(search, candidate),
    };
    search->accepted_step = log_step(search, entry, id);
    search->has_accepted = true;
}

static struct error *examine_file(struct search *search, const char *root, const char *path,
                                  const char *place)
{
    AUTO_FREE char *resolved = NULL;
    if (root)
        TRY(path_resolve_in_root(root, path, &resolved));
    struct candidate candidate = {.place = place, .root = root, .path = root ? resolved : path};
    TRY(file_open_regular(candidate.path, &candidate.fd, &candidate.status));
    search->examine(search, &candidate);
    close(candidate.fd);
    return NULL;
}

void search_in(struct search *search, const char *root, const char *format, ...)
{
    if (search->over)
        return;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *path = mem_vformat(format, arguments);
    va_end(arguments);
    AUTO_FREE char *place =
        mem_format("%s%s%s", root ? root : "", root && *path != '/' ? "/" : "", path);
    struct error *error = was_tried(search, place) ? NULL : examine_file(search, root, path, place);
    if (error)
        search_fail(search, place, error);
}

void search_recorded(struct search *search, bool is_checked, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *path = mem_vformat(format, arguments);
    va_end(arguments);
    const char *sysroot = search_options(search->target)->sysroot;
    if (sysroot)
        search_in(search, sysroot, "%s", path);
    search->is_guessing = sysroot;
    if ((!sysroot || is_checked) && !search->target->origin->archive)
        search_in(search, NULL, "%s", path);
    search->is_guessing = false;
}

void search_memory(struct search *search, const char *place, struct bytes bytes)
{
    if (!search->over)
        search->examine(search, &(struct candidate){.place = place, .fd = -1, .bytes = bytes});
}

void search_archive(struct search *search)
{
    if (!search->target->origin->archive || search->over)
        return;
    struct candidate candidate = {.fd = -1, .is_packed = true};
    AUTO_FREE char *place = NULL;
    bool found = search_target_packed(search->target, search->member, &place, &candidate.bytes);
    candidate.place = place;
    if (found)
        search->examine(search, &candidate);
    else
        search_reject(search, place, SEARCH_ABSENT, NULL,
                      "it was not found when the archive was made");
}

void search_symbol_dirs(struct search *search, const char *name)
{
    struct symbol_dirs *dirs = &search->target->origin->places->shared->symbol_dirs;
    if (search->over)
        return;
    struct listed_files files = symbol_dirs_named(dirs, name);
    for (size_t i = 0; i < files.count; i++)
        search_in(search, NULL, "%s", files.items[i].path);
    for (size_t i = 0; i < dirs->count && !files.count; i++)
        search_reject(search, dirs->folders[i], SEARCH_ABSENT, NULL, "no file under it is named %s",
                      name);
}

void search_beside_recording(struct search *search, const char *name)
{
    const char *recording = search->target->origin->facts.path;
    if (!recording)
        return;
    AUTO_FREE char *folder = path_directory(recording);
    search_in(search, NULL, "%s/%s", folder, name);
}

void search_live_root(struct search *search, const char *path)
{
    const struct search_target *target = search->target;
    AUTO_FREE char *root = mem_format("/proc/%u/root", target->mapping.pid);
    if (!search->over && target->origin->relation != HOST_OTHER &&
        (access(root, F_OK) == 0 || errno != ENOENT))
        search_in(search, root, "%s", path);
}

static void search_perf_cache(struct search *search, const char *cache, struct bytes id,
                              const char *entry)
{
    AUTO_FREE char *name = build_id_path(id);
    AUTO_FREE char *path = mem_format("%s/.build-id/%s", cache, name);
    struct stat status;
    /* Before 4.8, perf linked an id to the file itself and not to a folder. */
    bool is_file = !search->over && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    search_in(search, NULL, "%s%s%s", path, is_file ? "" : "/", is_file ? "" : entry);
}

void search_perf_caches(struct search *search, const struct build_id *id, const char *entry)
{
    const struct object_store_options *options = search_options(search->target);
    for (size_t i = 0; i <= options->symbol_dir_count && id->size && !search->over; i++) {
        bool is_own = i == options->symbol_dir_count;
        const char *cache = is_own ? options->build_id_cache : options->symbol_dirs[i];
        AUTO_FREE char *index = cache ? mem_format("%s/.build-id", cache) : NULL;
        if (!cache || (is_own ? !!search->target->origin->archive : access(index, F_OK) != 0))
            continue;
        search_perf_cache(search, cache, (struct bytes){id->bytes, id->size}, entry);
        search_perf_cache(search, cache, build_id_unpadded(id), entry);
    }
}

void search_debuginfod(struct search *search, struct debuginfod_request request)
{
    struct search_target *target = search->target;
    struct debuginfod *debuginfod = target->origin->places->shared->debuginfod;
    if (!request.build_id.size || search->over || !debuginfod)
        return;
    request.name = request.source_path ? path_base_name(request.source_path) : target->object->name;
    AUTO_FREE char *path = NULL;
    struct error *error = debuginfod_fetch(debuginfod, &request, &path);
    if (error) {
        AUTO_FREE char *place =
            mem_format("debuginfod (%s)", search_options(target)->debuginfod_urls);
        search_fail(search, place, error);
        return;
    }
    search->is_on_server = true;
    search_in(search, NULL, "%s", path);
    search->is_on_server = false;
}

static void release_mapped_file(void *file)
{
    file_unmap(file);
    free(file);
}

struct error *search_map(struct search *search, const struct candidate *candidate,
                         struct bytes *bytes)
{
    *bytes = candidate->bytes;
    if (candidate->fd < 0)
        return NULL;
    struct mapped_file *file = NEW(struct mapped_file);
    search_target_own(search->target, release_mapped_file, file);
    TRY(file_map(candidate->fd, candidate->status.st_size, file));
    *bytes = file->bytes;
    return NULL;
}

char *build_id_path(struct bytes id)
{
    CLEANUP(writer_free) struct writer path = {0};
    for (size_t i = 0; i < id.size; i++)
        write_format(&path, "%02x%s", id.data[i], i ? "" : "/");
    return mem_strdup(writer_text(&path));
}

struct bytes build_id_unpadded(const struct build_id *id)
{
    static const uint8_t zeros[BUILD_ID_MAX];
    for (size_t size = 8; size < id->size; size += 8)
        if (id->size == BUILD_ID_MAX && memcmp(id->bytes + size, zeros, id->size - size) == 0)
            return (struct bytes){id->bytes, size};
    return (struct bytes){id->bytes, id->size};
}
