#include "analyzer/objects/search/elf_search.h"

#include "analyzer/objects/mapping_kind.h"
#include "formats/archive/contents.h"

static void release_image(void *image)
{
    elf_image_destroy(image);
}

static struct error *open_image(const struct elf_search *search, const struct candidate *candidate,
                                struct elf_image **image)
{
    struct bytes bytes = candidate->bytes;
    if (candidate->fd >= 0) {
        if (!search->may_be_compressed || !file_is_compressed(candidate->fd))
            return elf_image_open(candidate->fd, image);
        TRY(uncompressed_files_get(&search->search.target->origin->places->shared->uncompressed,
                                   candidate->fd, &candidate->status, &bytes));
    }
    if (candidate->is_packed && archive_is_mapped(search->search.target->origin->archive))
        return elf_image_from_mapping(bytes, image);
    return elf_image_from_memory(bytes, image);
}

static bool has_other_id(struct elf_search *search, const char *place,
                         const struct elf_image *image)
{
    if (!search->id.size || build_id_equal(&search->id, &image->build_id))
        return false;
    char found[BUILD_ID_TEXT], wanted[BUILD_ID_TEXT];
    search_reject(&search->search, place, SEARCH_OTHER_BUILD, &image->build_id,
                  "its build id is %s, not %s",
                  image->build_id.size ? build_id_format(&image->build_id, found) : "missing",
                  build_id_format(&search->id, wanted));
    return true;
}

static void examine_elf(struct search *base, const struct candidate *candidate)
{
    struct elf_search *search = (struct elf_search *)base;
    struct search_target *target = base->target;
    CLEANUP(elf_image_destroy_cleanup) struct elf_image *image = NULL;
    struct error *error = open_image(search, candidate, &image);
    if (error) {
        search_fail(base, candidate->place, error);
        return;
    }
    if (has_other_id(search, candidate->place, image))
        return;
    struct verdict verdict =
        search->judge ? search->judge(search, candidate, image) : (struct verdict){0};
    if (verdict.outcome != SEARCH_USED) {
        search_reject(base, candidate->place, verdict.outcome, &image->build_id, "%s",
                      verdict.reason);
        return;
    }
    image->is_generated = is_injected_path(target->file_path);
    /* `perf inject` makes each file's function its entry point, where unwinding would end. */
    if (image->is_generated)
        image->entry = 0;
    search_accept(base, candidate, &image->build_id, image->file);
    search->found = (struct found_elf){
        .image = image,
        .place = search_log_keep(&target->log, candidate->place),
        .root = search_log_keep(&target->log, candidate->root),
        .path = search_log_keep(&target->log, candidate->path),
    };
    search_target_own(target, release_image, TAKE(image));
    base->over = !verdict.look_further;
}

struct elf_search elf_search_begin(struct search_target *target, enum search_goal goal,
                                   const char *member, struct build_id id)
{
    return (struct elf_search){
        .search = {.target = target, .goal = goal, .member = member, .examine = examine_elf},
        .id = id};
}

static struct bytes wanted_id(const struct elf_search *search)
{
    return search->full_id.size ? search->full_id : build_id_unpadded(&search->id);
}

static void search_symbol_dirs_by_id(struct elf_search *search)
{
    struct symbol_dirs *dirs = &search->search.target->origin->places->shared->symbol_dirs;
    struct listed_files files = symbol_dirs_with_id(dirs, &search->id);
    for (size_t i = 0; i < files.count; i++)
        search_in(&search->search, NULL, "%s", files.items[i].path);
    for (size_t i = 0; i < dirs->count && !files.count; i++)
        search_reject(&search->search, dirs->folders[i],
                      dirs->is_incomplete ? SEARCH_SHORTAGE : SEARCH_ABSENT, NULL,
                      "no file under it %shas the build id",
                      dirs->is_incomplete ? "that could be read " : "");
}

void elf_search_by_id(struct elf_search *search, const char *entry)
{
    if (!search->id.size || search->search.over)
        return;
    search_symbol_dirs_by_id(search);
    AUTO_FREE char *path = build_id_path(wanted_id(search));
    search_recorded(&search->search, true, "/usr/lib/debug/.build-id/%s%s", path,
                    search->search.goal == GOAL_BINARY ? "" : ".debug");
    search_perf_caches(&search->search, &search->id, entry);
}

void elf_search_debuginfod(struct elf_search *search, enum debuginfod_kind kind)
{
    if (search->id.size)
        search_debuginfod(&search->search,
                          (struct debuginfod_request){.kind = kind, .build_id = wanted_id(search)});
}

void search_beside(struct search *search, const struct found_elf *file, const char *relative)
{
    if (!file->path || search->over)
        return;
    AUTO_FREE char *real =
        file->root ? mem_strdup(file->path + strlen(file->root)) : realpath(file->path, NULL);
    AUTO_FREE char *folder = real ? path_directory(real) : NULL;
    if (folder)
        search_in(search, file->root, "%s/%s", folder, relative);
}
