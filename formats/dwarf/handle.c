#include "formats/dwarf/handle.h"

#include <string.h>

#include "base/memory.h"

enum {
    NAMES_INDEX = 1,
    FILLER_INDEX, /* libdw refuses a file of nothing but strings, such as dwz may write. */
    FIRST_DEBUG_INDEX,
    HEADER_COUNT = FIRST_DEBUG_INDEX + DEBUG_SECTION_COUNT,
    MAX_NAME_LENGTH = 24,
};

struct header_file {
    Elf64_Ehdr header;
    Elf64_Shdr sections[HEADER_COUNT];
    char names[HEADER_COUNT][MAX_NAME_LENGTH];
};

static void add_section(struct header_file *file, size_t index, const char *name, uint32_t type)
{
    memcpy(file->names[index], name, strlen(name) + 1);
    file->sections[index] = (Elf64_Shdr){.sh_name = index * MAX_NAME_LENGTH,
                                         .sh_type = type,
                                         .sh_offset = offsetof(struct header_file, names),
                                         .sh_size = sizeof file->names};
}

static bool convert(void *headers, size_t size, Elf_Type type, unsigned encoding)
{
    Elf_Data data = {.d_buf = headers, .d_type = type, .d_version = EV_CURRENT, .d_size = size};
    return elf64_xlatetof(&data, &data, encoding);
}

static bool write_headers(struct header_file *file, const struct dwarf_sections *sections)
{
    unsigned encoding = sections->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
    file->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, encoding, EV_CURRENT},
        .e_type = ET_DYN,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(struct header_file, sections),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = HEADER_COUNT,
        .e_shstrndx = NAMES_INDEX,
    };
    add_section(file, NAMES_INDEX, ".shstrtab", SHT_STRTAB);
    add_section(file, FILLER_INDEX, ".debug_frame", SHT_PROGBITS);
    for (size_t kind = 0; kind < DEBUG_SECTION_COUNT; kind++)
        if (sections->contents[kind].size)
            add_section(file, FIRST_DEBUG_INDEX + kind, dwarf_section_name(kind), SHT_PROGBITS);
    return convert(&file->header, sizeof file->header, ELF_T_EHDR, encoding) &&
           convert(file->sections, sizeof file->sections, ELF_T_SHDR, encoding);
}

/* Versions of libdw differ in which of a section's two descriptors they read. */
static bool point_at(Elf_Scn *section, struct bytes contents)
{
    Elf_Data *cooked = elf_getdata(section, NULL);
    Elf_Data *raw = elf_rawdata(section, NULL);
    if (!cooked || !raw)
        return false;
    cooked->d_buf = raw->d_buf = (void *)contents.data;
    cooked->d_size = raw->d_size = contents.size;
    return true;
}

static bool begin(struct dwarf_handle *handle)
{
    if (!write_headers(handle->file, handle->sections))
        return false;
    handle->elf = elf_memory((char *)handle->file, sizeof *handle->file);
    for (size_t kind = 0; kind < DEBUG_SECTION_COUNT; kind++) {
        struct bytes contents = handle->sections->contents[kind];
        if (contents.size && !point_at(elf_getscn(handle->elf, FIRST_DEBUG_INDEX + kind), contents))
            return false;
    }
    handle->dwarf = dwarf_begin_elf(handle->elf, DWARF_C_READ, NULL);
    return handle->dwarf;
}

struct error *dwarf_handle_open(const struct dwarf_sections *sections,
                                const struct dwarf_sections *shared, struct dwarf_handle **result)
{
    CLEANUP(dwarf_handle_close_cleanup) struct dwarf_handle *handle = NEW(struct dwarf_handle);
    handle->sections = sections;
    handle->file = NEW(struct header_file);
    if (!begin(handle))
        return error_create(ERROR_UNSUPPORTED, "libdw cannot open it: %s", dwarf_errmsg(-1));
    dwarf_new_oom_handler(handle->dwarf, (Dwarf_OOM)mem_exhausted);
    if (shared) {
        TRY(dwarf_handle_open(shared, NULL, &handle->shared));
        dwarf_setalt(handle->dwarf, handle->shared->dwarf);
    }
    *result = TAKE(handle);
    return NULL;
}

void dwarf_handle_close(struct dwarf_handle *handle)
{
    if (!handle)
        return;
    dwarf_end(handle->dwarf);
    dwarf_handle_close(handle->shared);
    elf_end(handle->elf);
    free(handle->file);
    free(handle);
}
