// Seeds: demo/demo.tar.xz/app/demo recordings/s390x.tar.xz/sysroot/app/tree
#include "formats/elf/image.h"
#include "tests/fuzz/fuzz.h"

static void touch(struct bytes bytes)
{
    static volatile uint8_t sink;
    if (bytes.size)
        sink = sink ^ bytes.data[0] ^ bytes.data[bytes.size - 1];
}

void fuzz_one(struct bytes input)
{
    CLEANUP(elf_image_destroy_cleanup) struct elf_image *image = NULL;
    error_destroy(elf_image_from_memory(input, &image));
    if (!image)
        return;
    touch(image->full_build_id);
    for (size_t i = 0; i < min_u64(image->section_count, 64); i++)
        touch(elf_image_contents(image, image->sections[i].name));
    for (size_t i = 0; i < min_u64(image->segment_count, 16); i++) {
        const struct elf_segment *segment = &image->segments[i];
        uint64_t place;
        touch(elf_image_bytes_at(image, segment->address + 1));
        touch(elf_image_code_at(image, segment->address));
        elf_image_mapped_segment(image, segment->offset, segment->memory_size);
        if (elf_image_address_of_offset(image, segment->offset, &place))
            elf_image_offset_of_address(image, place, &place);
    }
    const char *name;
    uint32_t crc;
    struct build_id id;
    elf_image_has_code(image);
    elf_image_debug_link(image, &name, &crc);
    elf_image_alt_link(image, &name, &id);
    elf_image_supplement_id(image, &id);
}
