#include <zlib.h>

#include "analyzer/objects/elf_search.h"
#include "analyzer/objects/find.h"
#include "analyzer/objects/pack/packed.h"

static bool has_symbols(const struct elf_image *image)
{
    const struct elf_section *table = image ? elf_image_section_of_type(image, SHT_SYMTAB) : NULL;
    return table && table->bytes.size;
}

static bool has_linked_checksum(const struct elf_image *binary, const struct elf_image *image)
{
    const char *name;
    uint32_t crc;
    return binary && elf_image_debug_link(binary, &name, &crc) &&
           crc32_z(0, image->file.data, image->file.size) == crc;
}

static struct verdict judge_debug_file(struct elf_search *search, const struct candidate *file,
                                       const struct elf_image *image)
{
    const struct elf_image *binary = search->search.state->binary.image;
    if (image->sections_damaged)
        return unusable("it is damaged or cut short");
    bool has_dwarf = elf_image_has_dwarf(image);
    if (!has_dwarf && (!has_symbols(image) || has_symbols(binary) || search->found.image))
        return unusable(has_symbols(image) ? "it has no debug information" : "it is stripped");
    if (!search->id.size && !file->is_packed && !has_linked_checksum(binary, image))
        return changed("its checksum is not the one in the binary's .gnu_debuglink");
    return (struct verdict){.look_further = !has_dwarf};
}

/* Tries a path that is relative to the folder where a file really lies. */
static void search_beside(struct search *search, const struct found_elf *file, const char *relative)
{
    if (!file->path || search->over)
        return;
    AUTO_FREE char *real =
        file->root ? mem_strdup(file->path + strlen(file->root)) : realpath(file->path, NULL);
    AUTO_FREE char *folder = real ? path_directory(real) : NULL;
    if (folder)
        search_in(search, file->root, "%s/%s", folder, relative);
}

static void search_debug_link(struct search *search, const char *name)
{
    const struct object_state *state = search->state;
    AUTO_FREE char *hidden = mem_format(".debug/%s", name);
    AUTO_FREE char *folder = path_directory(state->file_path);
    search_beside(search, &state->binary, name);
    search_beside(search, &state->binary, hidden);
    if (*folder == '/') {
        bool is_checked = ((const struct elf_search *)search)->id.size;
        search_recorded(search, is_checked, "%s/%s", folder, name);
        search_recorded(search, is_checked, "%s/%s", folder, hidden);
        search_recorded(search, is_checked, "/usr/lib/debug%s/%s", folder, name);
    }
    search_symbol_dirs(search, name);
}

struct found_elf find_debug_file(struct object_state *state)
{
    const struct elf_image *binary = state->binary.image;
    if (binary && elf_image_has_dwarf(binary))
        return (struct found_elf){0};
    struct elf_search search =
        elf_search_begin(state, GOAL_DEBUG_FILE, MEMBER_DEBUG, (struct build_id){0});
    search.judge = judge_debug_file;
    if (binary) {
        search.id = binary->build_id;
        search.full_id = binary->full_build_id;
    } else if (!state->id_is_doubted) {
        search.id = state->object.build_id;
    }
    search_archive(&search.search);
    elf_search_by_id(&search, "debug");
    const char *name;
    uint32_t crc;
    if (binary && elf_image_debug_link(binary, &name, &crc))
        search_debug_link(&search.search, name);
    if (search.id.size && *state->file_path == '/') {
        search_recorded(&search.search, true, "/usr/lib/debug%s.debug", state->file_path);
        search_recorded(&search.search, true, "/usr/lib/debug%s", state->file_path);
        /* A copy that was found first may be stripped where these are not. */
        if (state->binary.path && strcmp(state->binary.path, state->file_path) != 0)
            search_in(&search.search, NULL, "%s", state->file_path);
        search_perf_caches(&search.search, &search.id, "elf");
    }
    if (search.id.size && state->binary.root) {
        AUTO_FREE char *path = build_id_path(search.full_id);
        search_in(&search.search, state->binary.root, "/usr/lib/debug/.build-id/%s.debug", path);
    }
    elf_search_debuginfod(&search, DEBUGINFOD_DEBUG_INFO);
    return search.found;
}

static const struct found_elf *dwarf_holder(const struct object_state *state)
{
    return state->debug.image ? &state->debug : &state->binary;
}

static struct verdict judge_shared(struct elf_search *search,
                                   const struct candidate *file __attribute__((unused)),
                                   const struct elf_image *image)
{
    /* DWARF 5's supplementary file has its id in .debug_sup, and no build id. */
    struct build_id id = image->build_id;
    if (!id.size)
        elf_image_supplement_id(image, &id);
    if (build_id_equal(&id, search->context))
        return (struct verdict){0};
    return (struct verdict){SEARCH_OTHER_BUILD, "it is from another run of dwz"};
}

static const struct elf_image *find_shared(void *context, const char *path,
                                           const struct build_id *id)
{
    struct object_state *state = context;
    if (once_begin(&state->shared_sought)) {
        struct elf_search search =
            elf_search_begin(state, GOAL_ALT_DWARF, MEMBER_SHARED, (struct build_id){0});
        search.judge = judge_shared;
        search.context = id;
        search_archive(&search.search);
        if (*path == '/')
            search_recorded(&search.search, true, "%s", path);
        else
            search_beside(&search.search, dwarf_holder(state), path);
        search_beside(&search.search, dwarf_holder(state), path_base_name(path));
        search_symbol_dirs(&search.search, path_base_name(path));
        search.id = *id;
        elf_search_by_id(&search, "debug");
        elf_search_debuginfod(&search, DEBUGINFOD_DEBUG_INFO);
        state->shared_dwarf = search.found.image;
        once_end(&state->shared_sought);
    }
    return state->shared_dwarf;
}

static struct verdict judge_split(struct elf_search *search,
                                  const struct candidate *file __attribute__((unused)),
                                  const struct elf_image *image)
{
    const struct split_unit_link *link = search->context;
    if (link ? split_file_holds(image, link->id) : !!elf_image_section(image, ".debug_cu_index"))
        return (struct verdict){0};
    return link ? (struct verdict){SEARCH_OTHER_BUILD, "it is from another compilation"}
                : unusable("it is no DWARF package");
}

/* A package is named after the binary, and is only known to be right one unit at a time. */
static const struct elf_image *find_package(struct object_state *state)
{
    struct elf_search search =
        elf_search_begin(state, GOAL_SPLIT_DWARF, MEMBER_PACKAGE, (struct build_id){0});
    search.judge = judge_split;
    AUTO_FREE char *name = mem_format("%s.dwp", path_base_name(state->file_path));
    search_archive(&search.search);
    search_symbol_dirs(&search.search, name);
    search_beside(&search.search, dwarf_holder(state), name);
    search_recorded(&search.search, true, "%s.dwp", state->file_path);
    return search.found.image;
}

static const struct elf_image *find_unit(struct object_state *state,
                                         const struct split_unit_link *link)
{
    AUTO_FREE char *member = mem_format(MEMBER_SPLIT_FORMAT, link->id);
    struct elf_search search =
        elf_search_begin(state, GOAL_SPLIT_DWARF, member, (struct build_id){0});
    search.judge = judge_split;
    search.context = link;
    search_archive(&search.search);
    if (*link->name == '/')
        search_recorded(&search.search, true, "%s", link->name);
    else if (*link->directory == '/')
        search_recorded(&search.search, true, "%s/%s", link->directory, link->name);
    if (*link->name != '/')
        search_beside(&search.search, dwarf_holder(state), link->name);
    search_beside(&search.search, dwarf_holder(state), path_base_name(link->name));
    search_symbol_dirs(&search.search, path_base_name(link->name));
    return search.found.image;
}

static const struct elf_image *find_split(void *context, const struct split_unit_link *link)
{
    struct object_state *state = context;
    if (once_begin(&state->package_sought)) {
        state->split_package = find_package(state);
        once_end(&state->package_sought);
    }
    if (state->split_package && split_file_holds(state->split_package, link->id))
        return state->split_package;
    if (!map_find(&state->split_units, link->id)) {
        const struct elf_image *image = find_unit(state, link);
        map_insert(&state->split_units, link->id)->pointer = (void *)image;
    }
    return map_find(&state->split_units, link->id)->pointer;
}

struct dwarf_file_finder object_dwarf_finder(struct object *object)
{
    return (struct dwarf_file_finder){find_shared, find_split, state_of(object)};
}
