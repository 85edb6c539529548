#include "analyzer/objects/find_binary.h"

#include <inttypes.h>

#include "analyzer/objects/mapping_kind.h"
#include "analyzer/objects/pack/layout.h"
#include "analyzer/objects/pack/refusals.h"
#include "analyzer/objects/search/sameness.h"

struct binary_search {
    struct elf_search elf;
    bool is_in_live_process; /* The place belongs to whichever process has the pid now. */
};

/* The file at the recorded path may also be reached through a folder that the user gave. */
static bool is_file_at_recorded_path(const struct search_target *target,
                                     const struct candidate *file)
{
    struct stat status;
    return file->fd >= 0 && stat(target->file_path, &status) == 0 &&
           file_identity_equal(file_identity_of(&status), file_identity_of(&file->status));
}

static struct verdict judge_binary(struct elf_search *elf, const struct candidate *file,
                                   const struct elf_image *image)
{
    const struct binary_search *search = (const struct binary_search *)elf;
    struct search_target *target = elf->search.target;
    if (!elf_image_has_code(image))
        return unusable(image->sections_damaged ? "it is damaged or cut short" : "it has no code");
    if (elf->id.size || file->is_packed)
        return (struct verdict){0};
    bool is_mapped = file->fd >= 0 && is_mapped_inode(&target->mapping, file->fd, &file->status);
    if (search->is_in_live_process && !is_mapped)
        return changed("it is not the file that was mapped: its inode differs");
    const char *contradiction = NULL;
    if (is_mapped || is_file_at_recorded_path(target, file))
        contradiction = inode_contradiction(target, file);
    if (!contradiction && !is_mapped)
        contradiction = layout_contradiction(target, image);
    if (!contradiction && !is_mapped) {
        bool is_in_sysroot = file->root && file->root == search_options(target)->sysroot;
        *(enum binary_evidence *)elf->context =
            is_in_sysroot ? BINARY_IN_SYSROOT : BINARY_UNVERIFIED;
    }
    return contradiction ? changed(contradiction) : (struct verdict){0};
}

static size_t common_suffix(const char *a, const char *b)
{
    size_t a_length = strlen(a), b_length = strlen(b), count = 0;
    while (count < a_length && count < b_length &&
           a[a_length - 1 - count] == b[b_length - 1 - count])
        count++;
    return count;
}

/* Of several files with the name, first tries the one whose path ends most like the recorded. */
static void search_by_name(struct search *search)
{
    const char *path = search->target->file_path, *best = NULL;
    if (search->over)
        return;
    struct listed_files files = symbol_dirs_named(
        &search->target->origin->places->shared->symbol_dirs, path_base_name(path));
    for (size_t i = 0; i < files.count; i++)
        if (!best || common_suffix(files.items[i].path, path) > common_suffix(best, path))
            best = files.items[i].path;
    if (best)
        search_in(search, NULL, "%s", best);
    search_symbol_dirs(search, path_base_name(path));
}

static void search_live_process(struct binary_search *search)
{
    struct search *base = &search->elf.search;
    const struct recorded_mapping *mapping = &base->target->mapping;
    size_t steps = base->step_count;
    search->is_in_live_process = base->is_guessing = true;
    search_live_root(base, base->target->file_path);
    /* The process keeps the files that it runs from, even deleted ones. */
    if (base->step_count > steps) {
        search_in(base, NULL, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
                  mapping->start, mapping->start + mapping->length);
        search_in(base, NULL, "/proc/%u/exe", mapping->pid);
    }
    search->is_in_live_process = base->is_guessing = false;
}

/* An archive also tells how sure the search was when it was made, and what that search refused. */
static void search_packed_binary(struct search *search, enum binary_evidence *evidence)
{
    search_archive(search);
    if (!search->over)
        packed_refusals_replay(search);
    else if (search_target_has_packed(search->target, MEMBER_UNVERIFIED))
        *evidence = BINARY_UNVERIFIED;
    else if (search_target_has_packed(search->target, MEMBER_FROM_SYSROOT))
        *evidence = BINARY_IN_SYSROOT;
}

static struct found_elf find_file(struct search_target *target, enum binary_evidence *evidence)
{
    const struct archive_contents *archive = target->origin->archive;
    target->id_is_doubted = archive ? packed_doubts_id(archive, target->object, &target->mapping)
                                    : build_id_is_of_another_file(target);
    struct build_id id = target->id_is_doubted ? (struct build_id){0} : target->object->build_id;
    struct binary_search search = {.elf = elf_search_begin(target, GOAL_BINARY, MEMBER_BINARY, id)};
    struct search *base = &search.elf.search;
    search.elf.judge = judge_binary;
    search.elf.context = evidence;
    search_packed_binary(base, evidence);
    /* A file at another machine's path is only a guess, so it waits until after --symbol-dir. */
    if (id.size || search_options(target)->sysroot || target->origin->relation == HOST_SAME)
        search_recorded(base, id.size, "%s", target->file_path);
    search_live_process(&search);
    elf_search_by_id(&search.elf, "elf");
    /* With a build id, this only tells the user what is wrong with a file of the right name. */
    search_by_name(base);
    if (is_injected_path(target->file_path))
        search_beside_recording(base, path_base_name(target->file_path));
    search_recorded(base, id.size, "%s", target->file_path);
    elf_search_debuginfod(&search.elf, DEBUGINFOD_EXECUTABLE);
    return search.elf.found;
}

/* A 32-bit process under a 64-bit kernel has a vDSO of its own. */
static bool is_compat_vdso(const struct search_target *target)
{
    const struct arch *arch = target->origin->facts.arch;
    return arch && arch->word_size == 8 && arch_compat(arch) && target->mapping.start <= UINT32_MAX;
}

static struct verdict judge_vdso(struct elf_search *search, const struct candidate *file,
                                 const struct elf_image *image)
{
    struct search_target *target = search->search.target;
    if (is_compat_vdso(target) && image->word_size != 4)
        return unusable("it is for 64-bit processes");
    if (!elf_image_has_code(image))
        return unusable("it has no code");
    const char *contradiction = search->id.size ? NULL : layout_contradiction(target, image);
    if (!search->id.size && file->fd >= 0 && !contradiction)
        *(enum binary_evidence *)search->context = BINARY_UNVERIFIED;
    return contradiction ? changed(contradiction) : (struct verdict){0};
}

static struct found_elf find_vdso(struct search_target *target, enum binary_evidence *evidence)
{
    struct build_id id = target->object->build_id;
    const struct origin *origin = target->origin;
    const char *name = is_compat_vdso(target) ? "vdso32.so" : "vdso64.so";
    struct elf_search search = elf_search_begin(target, GOAL_BINARY, MEMBER_BINARY, id);
    search.judge = judge_vdso;
    search.context = evidence;
    search_packed_binary(&search.search, evidence);
    search.search.is_guessing = true;
    if (!origin->archive &&
        (id.size || host_runs_recorded_kernel(&origin->places->shared->host, &origin->facts)))
        search_memory(&search.search, "the running kernel's vDSO", host_vdso());
    search.search.is_guessing = false;
    elf_search_by_id(&search, "vdso");
    search_symbol_dirs(&search.search, name);
    search_symbol_dirs(&search.search, "vdso.so");
    if (origin->facts.kernel_release)
        search_recorded(&search.search, id.size, "/lib/modules/%s/vdso/%s",
                        origin->facts.kernel_release, name);
    elf_search_debuginfod(&search, DEBUGINFOD_EXECUTABLE);
    return search.found;
}

struct found_elf find_binary(struct search_target *target, enum binary_evidence *evidence)
{
    *evidence = BINARY_VERIFIED;
    return target->object->kind == OBJECT_FILE ? find_file(target, evidence)
                                               : find_vdso(target, evidence);
}

struct error *find_named_file(struct search_target *target, const char *path,
                              struct found_elf *found)
{
    struct elf_search search =
        elf_search_begin(target, GOAL_BINARY, MEMBER_BINARY, (struct build_id){0});
    search.may_be_compressed = true;
    search_in(&search.search, NULL, "%s", path);
    *found = search.found;
    if (found->image)
        return NULL;
    struct search_step step = search_log_last(&target->log);
    return error_create(step.outcome == SEARCH_ABSENT ? ERROR_NOT_FOUND : ERROR_CORRUPT, "%s",
                        step.reason);
}
