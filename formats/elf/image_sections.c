/* Finding an image's sections, and reading those that are compressed or that link to other files.
 */
#include <libdeflate.h>
#include <zstd.h>

#include "base/cursor.h"
#include "base/memory.h"
#include "base/text.h"
#include "formats/elf/image.h"
#include "formats/elf/image_storage.h"

enum {
    COMPRESSION_ZLIB = 1,
    COMPRESSION_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack. */
    /* The most that zlib can do, and far more than zstd gets out of DWARF. */
    MAX_COMPRESSION_RATIO = 1032,
};

static const char gnu_compressed_prefix[] = ".zdebug";

static bool is_gnu_compressed(const struct elf_section *section)
{
    return text_starts_with(section->name, gnu_compressed_prefix);
}

const struct elf_section *elf_image_section(const struct elf_image *image, const char *name)
{
    for (size_t i = 0; i < image->section_count; i++) {
        const struct elf_section *section = &image->sections[i];
        if (strcmp(section->name, name) == 0 ||
            (name[0] == '.' && is_gnu_compressed(section) &&
             strcmp(section->name + strlen(".z"), name + 1) == 0))
            return section;
    }
    return NULL;
}

const struct elf_section *elf_image_section_of_type(const struct elf_image *image, uint32_t type)
{
    for (size_t i = 0; i < image->section_count; i++)
        if (image->sections[i].type == type)
            return &image->sections[i];
    return NULL;
}

struct compressed {
    uint32_t method;
    uint64_t size;
    struct bytes stream;
};

static struct compressed read_compression_header(const struct elf_image *image,
                                                 const struct elf_section *section)
{
    struct compressed result = {.method = COMPRESSION_ZLIB};
    struct cursor cursor = cursor_over(section->bytes, image->big_endian);
    if (section->flags & SHF_COMPRESSED) {
        result.method = cursor_u32(&cursor);
        cursor_align(&cursor, image->word_size);
        result.size = cursor_uint(&cursor, image->word_size);
        cursor_skip(&cursor, image->word_size);
    } else {
        cursor.big_endian = true;
        cursor_skip(&cursor, strlen("ZLIB"));
        result.size = cursor_u64(&cursor);
    }
    result.stream = cursor_bytes(&cursor, cursor_left(&cursor));
    return result;
}

/* libdeflate is three times as fast as zlib, and nearly every run inflates libc's debug file. */
static bool inflate_zlib(struct bytes stream, struct inflated_section *output)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        mem_exhausted();
    enum libdeflate_result result = libdeflate_zlib_decompress(
        decompressor, stream.data, stream.size, output->data, output->size, NULL);
    libdeflate_free_decompressor(decompressor);
    return result == LIBDEFLATE_SUCCESS;
}

/* Returns what is wrong, or NULL. */
static const char *inflate_section(struct compressed input, struct inflated_section *output)
{
    if (!input.stream.size || input.size / MAX_COMPRESSION_RATIO > input.stream.size ||
        input.size > SIZE_MAX / 2)
        return "its compression header is damaged";
    if (input.method != COMPRESSION_ZLIB && input.method != COMPRESSION_ZSTD)
        return "it is compressed in an unknown way";
    output->data = malloc(input.size + 1);
    output->size = input.size;
    if (!output->data)
        return "it is too large to uncompress";
    bool whole = input.method == COMPRESSION_ZLIB
                     ? inflate_zlib(input.stream, output)
                     : ZSTD_decompress(output->data, output->size, input.stream.data,
                                       input.stream.size) == output->size;
    return whole ? NULL : "its compressed data is damaged";
}

struct error *elf_section_contents(const struct elf_image *image, const struct elf_section *section,
                                   struct bytes *contents)
{
    *contents = (struct bytes){0};
    if (section->type == SHT_NOBITS || section->type == SHT_NULL)
        return NULL;
    if (section->bytes.size != section->size)
        return error_create(ERROR_CORRUPT, "section %s lies outside the file", section->name);
    if (!(section->flags & SHF_COMPRESSED) && !is_gnu_compressed(section)) {
        *contents = section->bytes;
        return NULL;
    }
    struct inflated_section *inflated = &image->storage->inflated[section - image->sections];
    if (once_begin(&inflated->done)) {
        inflated->fault = inflate_section(read_compression_header(image, section), inflated);
        once_end(&inflated->done);
    }
    if (inflated->fault)
        return error_create(ERROR_CORRUPT, "section %s: %s", section->name, inflated->fault);
    *contents = (struct bytes){inflated->data, inflated->size};
    return NULL;
}

struct bytes elf_image_contents(const struct elf_image *image, const char *name)
{
    const struct elf_section *section = elf_image_section(image, name);
    struct bytes contents = {0};
    if (section)
        error_destroy(elf_section_contents(image, section, &contents));
    return contents;
}

bool elf_image_has_dwarf(const struct elf_image *image)
{
    const struct elf_section *section = elf_image_section(image, ".debug_info");
    return section && section->bytes.size;
}

bool elf_image_debug_link(const struct elf_image *image, const char **name, uint32_t *crc)
{
    struct cursor link =
        cursor_over(elf_image_contents(image, ".gnu_debuglink"), image->big_endian);
    *name = cursor_string(&link);
    cursor_align(&link, sizeof *crc);
    *crc = cursor_u32(&link);
    return !link.failed && **name;
}

static bool read_debug_sup(const struct elf_image *image, bool of_supplement, const char **path,
                           struct build_id *id)
{
    struct cursor link = cursor_over(elf_image_contents(image, ".debug_sup"), image->big_endian);
    cursor_skip(&link, sizeof(uint16_t)); /* The version. */
    bool is_supplement = cursor_u8(&link);
    *path = cursor_string(&link);
    *id = build_id_from_bytes(cursor_bytes(&link, cursor_uleb(&link)));
    return !link.failed && is_supplement == of_supplement;
}

bool elf_image_alt_link(const struct elf_image *image, const char **path, struct build_id *id)
{
    struct cursor link = cursor_over(elf_image_contents(image, ".gnu_debugaltlink"), false);
    *path = cursor_string(&link);
    *id = build_id_from_bytes(cursor_bytes(&link, cursor_left(&link)));
    return !link.failed || read_debug_sup(image, false, path, id);
}

bool elf_image_supplement_id(const struct elf_image *image, struct build_id *id)
{
    const char *path;
    return read_debug_sup(image, true, &path, id);
}
