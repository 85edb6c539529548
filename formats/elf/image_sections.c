/* Finding an image's sections, and reading those that are compressed or that link to other
 * files. */
#include <errno.h>

#include "base/cursor.h"
#include "base/memory.h"
#include "base/pages.h"
#include "base/text.h"
#include "formats/elf/image.h"
#include "formats/elf/image_storage.h"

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

bool elf_section_compression(const struct elf_image *image, const struct elf_section *section,
                             struct compressed_section *compressed)
{
    bool is_standard = section->flags & SHF_COMPRESSED;
    *compressed = compressed_section_read(section->bytes, image->big_endian,
                                          is_standard ? image->word_size : 0);
    return is_standard || is_gnu_compressed(section);
}

static struct error *inflate_section(const struct elf_image *image,
                                     const struct compressed_section *input,
                                     struct inflated_section *output)
{
    const char *refusal = compressed_section_refusal(input);
    if (refusal)
        return error_create(ERROR_CORRUPT, "%s", refusal);
    output->data = malloc(input->size + 1);
    output->size = input->size;
    if (!output->data) {
        image->storage->lacked_memory = true;
        return error_from_errno(ENOMEM, "cannot inflate it");
    }
    pages_prefer_huge(output->data, output->size);
    bool is_whole = compressed_section_inflate(input, output->data);
    elf_image_evict(image, input->stream);
    return is_whole ? NULL : error_create(ERROR_CORRUPT, "its compressed data is damaged");
}

bool elf_image_lacked_memory(const struct elf_image *image)
{
    return image->storage->lacked_memory;
}

struct error *elf_section_contents(const struct elf_image *image, const struct elf_section *section,
                                   struct bytes *contents)
{
    *contents = (struct bytes){0};
    if (section->type == SHT_NOBITS || section->type == SHT_NULL)
        return NULL;
    if (section->bytes.size != section->size)
        return error_create(ERROR_CORRUPT, "section %s lies outside the file", section->name);
    struct compressed_section compressed;
    if (!elf_section_compression(image, section, &compressed)) {
        *contents = section->bytes;
        return NULL;
    }
    struct inflated_section *inflated = &image->storage->inflated[section - image->sections];
    if (once_begin(&inflated->done)) {
        inflated->failure = inflate_section(image, &compressed, inflated);
        once_end(&inflated->done);
    }
    if (inflated->failure)
        return error_prefix(error_copy(inflated->failure), "section %s", section->name);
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
