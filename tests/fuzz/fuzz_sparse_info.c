/* Streams an ELF file's .debug_info, looks addresses up in what is kept, and checks source
 * files. */
// Seeds: symbols/seeds.tar.xz/*
#include <libdeflate.h>

#include "analyzer/symbols/resolver.h"
#include "formats/dwarf/file_checksums.h"
#include "formats/dwarf/sparse_info.h"
#include "tests/fuzz/fuzz.h"

enum {
    ADDRESS_COUNT = 32,
    HEADER_SIZE = 12, /* Of a .zdebug section: "ZLIB", and a big-endian size. */
};

/* Few changes to a compressed section would get past its checksum, so it is compressed here. */
static struct bytes compress(struct bytes contents)
{
    static struct libdeflate_compressor *compressor;
    compressor = compressor ?: libdeflate_alloc_compressor(1);
    size_t room = libdeflate_zlib_compress_bound(compressor, contents.size);
    uint8_t *stored = NEW_ARRAY(uint8_t, HEADER_SIZE + room);
    for (unsigned i = 0; i < sizeof(uint32_t); i++)
        stored[HEADER_SIZE - 1 - i] = contents.size >> 8 * i;
    size_t size = libdeflate_zlib_compress(compressor, contents.data, contents.size,
                                           stored + HEADER_SIZE, room);
    return (struct bytes){stored, HEADER_SIZE + size};
}

static void look_up(const struct elf_image *image, struct sparse_info *sparse, uint64_t start)
{
    CLEANUP(function_table_destroy_cleanup)
    struct function_table *table = function_table_create(image, NULL);
    uint64_t addresses[ADDRESS_COUNT];
    for (size_t i = 0; i < ADDRESS_COUNT; i++)
        addresses[i] = start + 4 * i;
    CLEANUP(resolution_free) struct resolution resolution;
    resolve_addresses(table, addresses, ADDRESS_COUNT,
                      &(struct resolver_options){.lines = true, .sparse_info = sparse},
                      &resolution);
    dwarf_check_source(image, resolution.addresses[0].frames->file ?: "a.c", image->full_build_id);
}

void fuzz_one(struct bytes input)
{
    CLEANUP(elf_image_destroy_cleanup) struct elf_image *image = NULL;
    error_destroy(elf_image_from_memory(input, &image));
    const struct elf_section *info = image ? elf_image_section(image, ".debug_info") : NULL;
    const struct elf_section *text = image ? elf_image_section(image, ".text") : NULL;
    if (!info || !info->bytes.size || !text)
        return;
    struct bytes stored = compress(info->bytes);
    AUTO_FREE struct elf_section *sections = NEW_ARRAY(struct elf_section, image->section_count);
    memcpy(sections, image->sections, image->section_count * sizeof *sections);
    sections[info - image->sections] = (struct elf_section){
        .name = ".zdebug_info", .type = SHT_PROGBITS, .size = stored.size, .bytes = stored};
    struct elf_image compressed = *image;
    compressed.sections = sections;

    struct sparse_info *sparse = sparse_info_create(&compressed, 0);
    if (sparse && input.size % 2)
        sparse_info_read_ahead(sparse);
    uint64_t start = min_u64(text->address, INT64_MAX);
    look_up(&compressed, sparse, start + text->size % INT32_MAX);
    look_up(&compressed, sparse, start);
    sparse_info_destroy(sparse);
    free((void *)stored.data);
}
