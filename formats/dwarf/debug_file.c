#include "formats/dwarf/debug_file.h"

#include "base/memory.h"
#include "formats/elf/layout.h"

static struct range extent_of_code(const struct elf_image *image)
{
    AUTO_FREE uint64_t *addresses = elf_section_addresses(image);
    struct range code = {UINT64_MAX, 0};
    for (size_t i = 0; i < image->section_count; i++) {
        if (!elf_section_is_code(&image->sections[i]))
            continue;
        code.start = min_u64(code.start, addresses[i]);
        code.end = max_u64(code.end, add_saturating(addresses[i], image->sections[i].size));
    }
    return code;
}

struct error *debug_file_load(const struct elf_image *image, const struct dwarf_file_finder *finder,
                              struct dwarf_sections_request request, struct debug_file *file)
{
    *file = (struct debug_file){.code = extent_of_code(image)};
    struct dwarf_targets targets = request.targets ? *request.targets : (struct dwarf_targets){0};
    targets.code = file->code;
    request.targets = &targets;
    TRY(dwarf_sections_load(image, request, &file->sections));
    const char *path;
    struct build_id id;
    if (!elf_image_alt_link(image, &path, &id))
        return NULL;
    const struct elf_image *shared =
        finder->find_shared ? finder->find_shared(finder->context, path, &id) : NULL;
    if (!shared) {
        file->missing_shared = path;
        return NULL;
    }
    file->has_shared = true;
    request.lines = false;
    request.sparse_info = NULL;
    return error_prefix(dwarf_sections_load(shared, request, &file->shared), "%s", path);
}

void debug_file_free(struct debug_file *file)
{
    dwarf_sections_free(&file->sections);
    dwarf_sections_free(&file->shared);
}
