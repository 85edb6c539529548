#include "analyzer/objects/find_debug.h"

#include <libdeflate.h>

#include "analyzer/objects/pack/layout.h"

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
           libdeflate_crc32(0, image->file.data, image->file.size) == crc;
}

static struct verdict judge_debug_file(struct elf_search *search, const struct candidate *file,
                                       const struct elf_image *image)
{
    const struct elf_image *binary = search->context;
    if (image->sections_damaged)
        return unusable("it is damaged or cut short");
    bool has_dwarf = elf_image_has_dwarf(image);
    if (!has_dwarf && (!has_symbols(image) || has_symbols(binary) || search->found.image))
        return unusable(has_symbols(image) ? "it has no debug information" : "it is stripped");
    if (!search->id.size && !file->is_packed && !has_linked_checksum(binary, image))
        return changed("its checksum is not the one in the binary's .gnu_debuglink");
    return (struct verdict){.look_further = !has_dwarf};
}

static void search_debug_link(struct search *search, const struct found_elf *binary,
                              const char *name)
{
    const struct search_target *target = search->target;
    AUTO_FREE char *hidden = mem_format(".debug/%s", name);
    AUTO_FREE char *folder = path_directory(target->file_path);
    search_beside(search, binary, name);
    search_beside(search, binary, hidden);
    if (*folder == '/') {
        bool is_checked = ((const struct elf_search *)search)->id.size;
        search_recorded(search, is_checked, "%s/%s", folder, name);
        search_recorded(search, is_checked, "%s/%s", folder, hidden);
        search_recorded(search, is_checked, "/usr/lib/debug%s/%s", folder, name);
    }
    search_symbol_dirs(search, name);
}

struct found_elf find_debug_file(struct search_target *target, const struct found_elf *found)
{
    const struct elf_image *binary = found->image;
    if (binary && elf_image_has_dwarf(binary))
        return (struct found_elf){0};
    struct elf_search search =
        elf_search_begin(target, GOAL_DEBUG_FILE, MEMBER_DEBUG, (struct build_id){0});
    search.judge = judge_debug_file;
    search.context = (void *)binary;
    if (binary) {
        search.id = binary->build_id;
        search.full_id = binary->full_build_id;
    } else if (!target->id_is_doubted) {
        search.id = target->object->build_id;
    }
    search_archive(&search.search);
    elf_search_by_id(&search, "debug");
    const char *name;
    uint32_t crc;
    if (binary && elf_image_debug_link(binary, &name, &crc))
        search_debug_link(&search.search, found, name);
    if (search.id.size && *target->file_path == '/') {
        search_recorded(&search.search, true, "/usr/lib/debug%s.debug", target->file_path);
        search_recorded(&search.search, true, "/usr/lib/debug%s", target->file_path);
        /* A copy that was found first may be stripped where these are not. */
        if (found->path && strcmp(found->path, target->file_path) != 0)
            search_in(&search.search, NULL, "%s", target->file_path);
        search_perf_caches(&search.search, &search.id, "elf");
    }
    if (search.id.size && found->root) {
        AUTO_FREE char *path = build_id_path(search.full_id);
        search_in(&search.search, found->root, "/usr/lib/debug/.build-id/%s.debug", path);
    }
    elf_search_debuginfod(&search, DEBUGINFOD_DEBUG_INFO);
    return search.found;
}
