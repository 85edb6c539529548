/* Where an image's bytes lie when it is loaded. */
#include "formats/elf/image.h"

const struct elf_segment *elf_image_segment_of_type(const struct elf_image *image, uint32_t type)
{
    for (size_t i = 0; i < image->segment_count; i++)
        if (image->segments[i].type == type)
            return &image->segments[i];
    return NULL;
}

static const struct elf_segment *loaded_at(const struct elf_image *image, uint64_t address,
                                           uint32_t flags)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const struct elf_segment *segment = &image->segments[i];
        if (address - segment->address < segment->bytes.size && segment->type == PT_LOAD &&
            (segment->flags & flags) == flags)
            return segment;
    }
    return NULL;
}

static struct bytes rest_of(const struct elf_segment *segment, uint64_t address)
{
    if (!segment)
        return (struct bytes){0};
    uint64_t skipped = address - segment->address;
    return (struct bytes){segment->bytes.data + skipped, segment->bytes.size - skipped};
}

struct bytes elf_image_bytes_at(const struct elf_image *image, uint64_t address)
{
    return rest_of(loaded_at(image, address, 0), address);
}

struct bytes elf_image_code_at(const struct elf_image *image, uint64_t address)
{
    return rest_of(loaded_at(image, address, PF_X), address);
}

const struct elf_segment *elf_image_mapped_segment(const struct elf_image *image, uint64_t offset,
                                                   uint64_t length)
{
    const struct elf_segment *best = NULL;
    uint64_t best_overlap = 0;
    for (size_t i = 0; i < image->segment_count; i++) {
        const struct elf_segment *segment = &image->segments[i];
        if (segment->type != PT_LOAD || !(segment->flags & PF_X))
            continue;
        uint64_t start = max_u64(offset, segment->offset);
        uint64_t end =
            min_u64(add_saturating(offset, length), segment->offset + segment->bytes.size);
        if (start < end && end - start > best_overlap) {
            best = segment;
            best_overlap = end - start;
        }
    }
    return best;
}

bool elf_image_address_of_offset(const struct elf_image *image, uint64_t offset, uint64_t *address)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const struct elf_segment *segment = &image->segments[i];
        if (segment->type == PT_LOAD && offset - segment->offset < segment->bytes.size) {
            *address = offset - segment->offset + segment->address;
            return true;
        }
    }
    return false;
}

bool elf_image_offset_of_address(const struct elf_image *image, uint64_t address, uint64_t *offset)
{
    const struct elf_segment *segment = loaded_at(image, address, 0);
    if (segment)
        *offset = address - segment->address + segment->offset;
    return segment;
}

bool elf_image_has_code(const struct elf_image *image)
{
    bool has_empty_code = false;
    for (size_t i = 0; i < image->section_count; i++) {
        const struct elf_section *section = &image->sections[i];
        if (!(section->flags & SHF_EXECINSTR) || !section->size)
            continue;
        if (section->bytes.size)
            return true;
        has_empty_code |= section->type == SHT_NOBITS;
    }
    return !has_empty_code && elf_image_mapped_segment(image, 0, UINT64_MAX);
}
