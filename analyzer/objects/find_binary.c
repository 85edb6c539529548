#include <inttypes.h>

#include "analyzer/objects/find.h"
#include "analyzer/objects/pack/packed.h"
#include "analyzer/objects/sameness.h"

struct binary_search {
    struct elf_search elf;
    bool is_in_live_process; /* The place belongs to whichever process has the pid now. */
};

/* That file may also be reached through a folder that the user gave. */
static bool is_file_at_recorded_path(const struct object_state *state, const struct candidate *file)
{
    struct stat status;
    return file->fd >= 0 && stat(state->file_path, &status) == 0 &&
           file_identity_equal(file_identity_of(&status), file_identity_of(&file->status));
}

static struct verdict judge_binary(struct elf_search *elf, const struct candidate *file,
                                   const struct elf_image *image)
{
    const struct binary_search *search = (const struct binary_search *)elf;
    struct object_state *state = elf->search.state;
    if (!elf_image_has_code(image))
        return unusable(image->sections_damaged ? "it is damaged or cut short" : "it has no code");
    if (elf->id.size || file->is_packed)
        return (struct verdict){0};
    bool is_mapped = file->fd >= 0 && is_mapped_inode(&state->mapping, file->fd, &file->status);
    if (search->is_in_live_process && !is_mapped)
        return changed("it is not the file that was mapped: its inode differs");
    const char *contradiction = NULL;
    if (is_mapped || is_file_at_recorded_path(state, file))
        contradiction = inode_contradiction(state, file);
    if (!contradiction && !is_mapped)
        contradiction = layout_contradiction(state, image);
    state->unverified = !contradiction && !is_mapped;
    state->is_in_sysroot = file->root && file->root == options_of(state)->sysroot;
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

/* Of several files with the name, the one whose folders are most like the recorded ones is first.
 */
static void search_by_name(struct search *search)
{
    const char *path = search->state->file_path, *best = NULL;
    if (search->over)
        return;
    struct listed_files files =
        symbol_dirs_named(&search->state->origin->store->symbol_dirs, path_base_name(path));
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
    const struct recorded_mapping *mapping = &base->state->mapping;
    size_t steps = base->step_count;
    search->is_in_live_process = base->is_guessing = true;
    search_live_root(base, base->state->file_path);
    /* The process keeps the files that it runs from, even deleted ones. */
    if (base->step_count > steps) {
        search_in(base, NULL, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
                  mapping->start, mapping->start + mapping->length);
        search_in(base, NULL, "/proc/%u/exe", mapping->pid);
    }
    search->is_in_live_process = base->is_guessing = false;
}

static struct found_elf find_file(struct object_state *state)
{
    const struct archive_contents *archive = state->origin->archive;
    state->id_is_doubted = archive ? packed_doubts_id(archive, &state->object, &state->mapping)
                                   : build_id_is_of_another_file(state);
    struct build_id id = state->id_is_doubted ? (struct build_id){0} : state->object.build_id;
    struct binary_search search = {elf_search_begin(state, GOAL_BINARY, MEMBER_BINARY, id)};
    struct search *base = &search.elf.search;
    search.elf.judge = judge_binary;
    search_archive(base);
    /* What this machine has at another machine's path is a guess, and comes after the user's. */
    if (id.size || options_of(state)->sysroot || state->origin->relation == HOST_SAME)
        search_recorded(base, id.size, "%s", state->file_path);
    search_live_process(&search);
    elf_search_by_id(&search.elf, "elf");
    /* With a build id, this only tells the user what is wrong with a file of the right name. */
    search_by_name(base);
    search_recorded(base, id.size, "%s", state->file_path);
    elf_search_debuginfod(&search.elf, DEBUGINFOD_EXECUTABLE);
    return search.elf.found;
}

/* A 32-bit process under a 64-bit kernel has a vDSO of its own. */
static bool is_compat_vdso(const struct object_state *state)
{
    const struct arch *arch = state->origin->facts.arch;
    return arch && arch->word_size == 8 && arch_compat(arch) && state->mapping.start <= UINT32_MAX;
}

static struct verdict judge_vdso(struct elf_search *search, const struct candidate *file,
                                 const struct elf_image *image)
{
    struct object_state *state = search->search.state;
    if (is_compat_vdso(state) && image->word_size != 4)
        return unusable("it is for 64-bit processes");
    if (!elf_image_has_code(image))
        return unusable("it has no code");
    const char *contradiction = search->id.size ? NULL : layout_contradiction(state, image);
    state->unverified = !search->id.size && file->fd >= 0 && !contradiction;
    return contradiction ? changed(contradiction) : (struct verdict){0};
}

static struct found_elf find_vdso(struct object_state *state)
{
    struct build_id id = state->object.build_id;
    const struct origin *origin = state->origin;
    const char *name = is_compat_vdso(state) ? "vdso32.so" : "vdso64.so";
    struct elf_search search = elf_search_begin(state, GOAL_BINARY, MEMBER_BINARY, id);
    search.judge = judge_vdso;
    search_archive(&search.search);
    search.search.is_guessing = true;
    if (!origin->archive &&
        (id.size || host_runs_recorded_kernel(&origin->store->host, &origin->facts)))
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

struct found_elf find_binary(struct object_state *state)
{
    return state->object.kind == OBJECT_FILE ? find_file(state) : find_vdso(state);
}

struct error *find_named_file(struct object_state *state, const char *path)
{
    struct elf_search search =
        elf_search_begin(state, GOAL_BINARY, MEMBER_BINARY, (struct build_id){0});
    search.may_be_compressed = true;
    if (once_begin(&state->binary_sought)) {
        search_in(&search.search, NULL, "%s", path);
        state->binary = search.found;
        once_end(&state->binary_sought);
    }
    if (state->binary.image)
        return NULL;
    const struct search_step *step = &VECTOR_LAST(&state->log).step;
    return error_create(step->outcome == SEARCH_ABSENT ? ERROR_NOT_FOUND : ERROR_CORRUPT, "%s",
                        step->reason);
}
