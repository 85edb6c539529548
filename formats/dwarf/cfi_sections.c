#include "formats/dwarf/cfi_sections.h"

struct cfi_table *cfi_open_eh_frame(const struct elf_image *image)
{
    struct cfi_section section = {.big_endian = image->big_endian, .word_size = image->word_size};
    const struct elf_segment *header = elf_image_segment_of_type(image, PT_GNU_EH_FRAME);
    if (header) {
        section.header = header->bytes;
        section.header_address = header->address;
    }
    const struct elf_section *frames = elf_image_section(image, ".eh_frame");
    if (frames) {
        section.frames = frames->bytes;
        section.address = frames->address;
    } else if (cfi_frames_address(&section, &section.address)) {
        section.frames = elf_image_bytes_at(image, section.address);
    }
    return section.frames.size ? cfi_table_create(&section) : NULL;
}

struct cfi_table *cfi_open_debug_frame(const struct elf_image *image)
{
    if (!image)
        return NULL;
    struct cfi_section section = {
        .frames = elf_image_contents(image, ".debug_frame"),
        .is_debug_frame = true,
        .big_endian = image->big_endian,
        .word_size = image->word_size,
    };
    return section.frames.size ? cfi_table_create(&section) : NULL;
}
