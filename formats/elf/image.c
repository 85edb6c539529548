#include "formats/elf/image.h"

#include <errno.h>
#include <gelf.h>
#include <sys/stat.h>

#include "base/cursor.h"
#include "base/memory.h"
#include "base/pages.h"
#include "formats/elf/image_storage.h"

DEFINE_CLEANUP(Elf *, elf_end)

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

bool elf_has_magic(struct bytes bytes)
{
    return bytes.size >= SELFMAG && memcmp(bytes.data, ELFMAG, SELFMAG) == 0;
}

static struct error *read_segments(struct elf_image *image, Elf *elf)
{
    size_t count;
    if (elf_getphdrnum(elf, &count) != 0 || count > image->file.size / sizeof(Elf32_Phdr))
        return error_create(ERROR_CORRUPT, "the ELF program headers are damaged");
    struct elf_segment *segments = arena_alloc(&image->storage->arena, count * sizeof *segments);
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(elf, (int)i, &header))
            return error_create(ERROR_CORRUPT, "the ELF program headers are damaged");
        segments[i] = (struct elf_segment){
            .type = header.p_type,
            .flags = header.p_flags,
            .offset = header.p_offset,
            .address = header.p_vaddr,
            .memory_size = header.p_memsz,
            .alignment = header.p_align,
            .bytes = bytes_slice(image->file, header.p_offset, header.p_filesz),
        };
        image->has_interpreter |= header.p_type == PT_INTERP;
    }
    image->segments = segments;
    image->segment_count = count;
    return NULL;
}

static bool read_section(const struct elf_image *image, Elf *elf, size_t index, struct bytes names,
                         struct elf_section *section)
{
    GElf_Shdr header;
    if (!gelf_getshdr(elf_getscn(elf, index), &header))
        return false;
    *section = (struct elf_section){
        .name = bytes_string_at(names, header.sh_name),
        .type = header.sh_type,
        .link = header.sh_link,
        .info = header.sh_info,
        .flags = header.sh_flags,
        .address = header.sh_addr,
        .offset = header.sh_offset,
        .size = header.sh_size,
        .alignment = header.sh_addralign,
        .entry_size = header.sh_entsize,
    };
    if (header.sh_type != SHT_NOBITS && header.sh_type != SHT_NULL)
        section->bytes = bytes_slice(image->file, header.sh_offset, header.sh_size);
    return true;
}

static bool read_sections(struct elf_image *image, Elf *elf)
{
    size_t count, names_index;
    struct elf_section names;
    if (elf_getshdrnum(elf, &count) != 0 || count > image->file.size / sizeof(Elf32_Shdr) ||
        elf_getshdrstrndx(elf, &names_index) != 0 || names_index >= count ||
        !read_section(image, elf, names_index, (struct bytes){0}, &names))
        return false;
    struct arena *arena = &image->storage->arena;
    struct elf_section *sections = arena_alloc(arena, count * sizeof *sections);
    for (size_t i = 0; i < count; i++)
        if (!read_section(image, elf, i, names.bytes, &sections[i]))
            return false;
    image->storage->inflated = arena_alloc(arena, count * sizeof(struct inflated_section));
    image->sections = sections;
    image->section_count = count;
    return true;
}

struct bytes elf_notes_build_id(struct bytes notes, bool big_endian, uint64_t alignment)
{
    struct cursor cursor = cursor_over(notes, big_endian);
    size_t padding = alignment == 8 ? 8 : 4;
    while (cursor_left(&cursor)) {
        uint32_t name_size = cursor_u32(&cursor);
        uint32_t size = cursor_u32(&cursor);
        uint32_t type = cursor_u32(&cursor);
        struct bytes name = cursor_bytes(&cursor, name_size);
        cursor_align(&cursor, padding);
        struct bytes contents = cursor_bytes(&cursor, size);
        if (!cursor.failed && type == NT_GNU_BUILD_ID && name.size == sizeof ELF_NOTE_GNU &&
            memcmp(name.data, ELF_NOTE_GNU, name.size) == 0)
            return contents;
        cursor_align(&cursor, padding);
    }
    return (struct bytes){0};
}

/* Sections come first, because the segments of a separate debug file may point anywhere. */
static struct bytes find_build_id(const struct elf_image *image)
{
    struct bytes id = {0};
    for (size_t i = 0; i < image->section_count && !id.size; i++) {
        const struct elf_section *section = &image->sections[i];
        if (section->type == SHT_NOTE)
            id = elf_notes_build_id(section->bytes, image->big_endian, section->alignment);
    }
    for (size_t i = 0; i < image->segment_count && !id.size; i++) {
        const struct elf_segment *segment = &image->segments[i];
        if (segment->type == PT_NOTE)
            id = elf_notes_build_id(segment->bytes, image->big_endian, segment->alignment);
    }
    return id;
}

static struct error *read_headers(struct elf_image *image)
{
    static pthread_once_t libelf_started = PTHREAD_ONCE_INIT;
    pthread_once(&libelf_started, start_libelf);

    if (!elf_has_magic(image->file))
        return error_create(ERROR_CORRUPT, "not an ELF file");
    /* libelf writes to the bytes only when it is asked to change the file. */
    CLEANUP(elf_end_cleanup) Elf *elf = elf_memory((char *)image->file.data, image->file.size);
    GElf_Ehdr header;
    if (!elf || !gelf_getehdr(elf, &header))
        return error_create(ERROR_CORRUPT, "the ELF header is damaged");
    image->machine = header.e_machine;
    image->type = header.e_type;
    image->flags = header.e_flags;
    image->word_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    image->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
    image->entry = header.e_entry;
    TRY(read_segments(image, elf));
    image->sections_damaged = header.e_shoff && !read_sections(image, elf);
    image->full_build_id = find_build_id(image);
    image->build_id = build_id_from_bytes(image->full_build_id);
    return NULL;
}

static struct error *create(struct bytes file, struct elf_storage storage,
                            struct elf_image **result)
{
    CLEANUP(elf_image_destroy_cleanup) struct elf_image *image = NEW(struct elf_image);
    image->file = file;
    image->storage = NEW(struct elf_storage);
    *image->storage = storage;
    errno = 0;
    CLEANUP(error_destroy_cleanup) struct error *error = read_headers(image);
    /* To libelf's caller, a failed allocation looks like any other damage. */
    if ((error || image->sections_damaged) && errno == ENOMEM)
        return error_from_errno(ENOMEM, "cannot read its headers");
    TRY(TAKE(error));
    *result = TAKE(image);
    return NULL;
}

struct error *elf_image_open(int fd, struct elf_image **image)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return error_from_errno(errno, "cannot read it");
    if (!S_ISREG(status.st_mode))
        return error_create(ERROR_UNSUPPORTED, "not a regular file");
    if (status.st_size < EI_NIDENT)
        return error_create(ERROR_CORRUPT, "not an ELF file");
    struct mapped_file mapped;
    TRY(file_map(fd, status.st_size, &mapped));
    return create(mapped.bytes, (struct elf_storage){.mapped = mapped, .is_file_backed = true},
                  image);
}

struct error *elf_image_from_memory(struct bytes bytes, struct elf_image **image)
{
    return create(bytes, (struct elf_storage){0}, image);
}

struct error *elf_image_from_mapping(struct bytes bytes, struct elf_image **image)
{
    return create(bytes, (struct elf_storage){.is_file_backed = true}, image);
}

void elf_image_evict(const struct elf_image *image, struct bytes part)
{
    if (image->storage->is_file_backed)
        pages_drop(part.data, part.size);
}

void elf_image_destroy(struct elf_image *image)
{
    if (!image)
        return;
    struct elf_storage *storage = image->storage;
    for (size_t i = 0; i < image->section_count; i++) {
        free(storage->inflated[i].data);
        error_destroy(storage->inflated[i].failure);
    }
    file_unmap(&storage->mapped);
    arena_free(&storage->arena);
    free(storage);
    free(image);
}
