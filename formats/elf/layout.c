#include "formats/elf/layout.h"

#include "base/memory.h"
#include "base/text.h"

static uint64_t place_code(const struct elf_image *image, bool init, uint64_t next,
                           uint64_t *addresses)
{
    for (size_t i = 0; i < image->section_count; i++) {
        const struct elf_section *section = &image->sections[i];
        bool is_init = text_starts_with(section->name, ".init");
        if (!elf_section_is_code(section) || is_init != init)
            continue;
        uint64_t alignment = max_u64(section->alignment, 1);
        addresses[i] = (next + alignment - 1) / alignment * alignment;
        next = addresses[i] + section->size;
    }
    return next;
}

uint64_t *elf_section_addresses(const struct elf_image *image)
{
    uint64_t *addresses = NEW_ARRAY(uint64_t, image->section_count);
    if (image->type == ET_REL) {
        place_code(image, true, place_code(image, false, 0, addresses), addresses);
        return addresses;
    }
    for (size_t i = 0; i < image->section_count; i++)
        addresses[i] = image->sections[i].address;
    return addresses;
}
