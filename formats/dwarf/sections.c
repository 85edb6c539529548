#include "formats/dwarf/sections.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "formats/elf/layout.h"
#include "formats/elf/relocations.h"

enum {
    WORTH_A_THREAD = 64 * 1024, /* In compressed bytes. */
};

const char *dwarf_section_name(enum dwarf_section section)
{
    static const char *const names[DEBUG_SECTION_COUNT] = {
        [DEBUG_INFO] = ".debug_info",         [DEBUG_STR] = ".debug_str",
        [DEBUG_LINE] = ".debug_line",         [DEBUG_TYPES] = ".debug_types",
        [DEBUG_ABBREV] = ".debug_abbrev",     [DEBUG_RANGES] = ".debug_ranges",
        [DEBUG_RNGLISTS] = ".debug_rnglists", [DEBUG_STR_OFFSETS] = ".debug_str_offsets",
        [DEBUG_ADDR] = ".debug_addr",         [DEBUG_ARANGES] = ".debug_aranges",
        [DEBUG_LINE_STR] = ".debug_line_str",
    };
    return names[section];
}

struct loading {
    const struct elf_image *image;
    struct dwarf_sections_request request;
    const struct elf_section *stored[DEBUG_SECTION_COUNT];
    const uint64_t *addresses; /* Of the image's sections, if it is to be relocated. */
    struct error *errors[DEBUG_SECTION_COUNT];
    struct dwarf_sections *sections;
};

static struct error *load_section(struct loading *loading, enum dwarf_section kind)
{
    struct bytes *contents = &loading->sections->contents[kind];
    struct sparse_info *sparse = kind == DEBUG_INFO ? loading->request.sparse_info : NULL;
    if (sparse && !loading->request.targets) {
        sparse_info_read_ahead(sparse);
        return NULL;
    }
    if (sparse &&
        sparse_info_load(sparse, loading->request.targets, loading->request.threads, contents)) {
        loading->sections->sparse_info = sparse;
        return NULL;
    }
    if (sparse)
        sparse_info_release(sparse);
    TRY(elf_section_contents(loading->image, loading->stored[kind], contents));
    if (kind == DEBUG_STR || kind == DEBUG_LINE_STR) {
        /* Older libdw takes it on trust that the last string ends. */
        while (contents->size && contents->data[contents->size - 1])
            contents->size--;
        return NULL;
    }
    if (!loading->addresses || !contents->size)
        return NULL;
    uint8_t *copy = loading->sections->relocated[kind] = mem_resize(NULL, contents->size, 1);
    contents->data = memcpy(copy, contents->data, contents->size);
    return elf_relocate(loading->image, loading->stored[kind], loading->addresses, copy,
                        contents->size);
}

static void load_task(void *context, size_t kind)
{
    struct loading *loading = context;
    if (loading->stored[kind])
        loading->errors[kind] = load_section(loading, kind);
}

struct error *dwarf_sections_load(const struct elf_image *image,
                                  struct dwarf_sections_request request,
                                  struct dwarf_sections *sections)
{
    *sections = (struct dwarf_sections){.big_endian = image->big_endian};
    /* A .dwo file, and the one that dwz shares, is relocatable in name only. */
    bool relocatable =
        image->type == ET_REL && !request.split && elf_image_section_of_type(image, SHT_SYMTAB);
    AUTO_FREE uint64_t *addresses = relocatable ? elf_section_addresses(image) : NULL;
    struct loading loading = {
        .image = image, .request = request, .addresses = addresses, .sections = sections};
    unsigned large = 0;
    for (size_t kind = 0; kind < DEBUG_SECTION_COUNT; kind++) {
        char name[32];
        snprintf(name, sizeof name, "%s%s", dwarf_section_name(kind), request.split ? ".dwo" : "");
        const struct elf_section *stored = elf_image_section(image, name);
        if (!stored || (kind == DEBUG_LINE && !request.lines))
            continue;
        loading.stored[kind] = stored;
        large += (stored->flags & SHF_COMPRESSED) && stored->size > WORTH_A_THREAD;
    }
    parallel_for(max_u64(min_u64(request.threads, large), 1), DEBUG_SECTION_COUNT, load_task,
                 &loading);
    struct error *first = NULL;
    for (size_t kind = 0; kind < DEBUG_SECTION_COUNT; kind++) {
        if (first)
            error_destroy(loading.errors[kind]);
        else
            first = loading.errors[kind];
    }
    return first;
}

void dwarf_sections_free(struct dwarf_sections *sections)
{
    for (size_t kind = 0; kind < DEBUG_SECTION_COUNT; kind++)
        free(sections->relocated[kind]);
    *sections = (struct dwarf_sections){0};
}

void dwarf_sections_prefetch(const struct elf_image *image, struct dwarf_sections_request request)
{
    struct dwarf_sections sections;
    error_destroy(dwarf_sections_load(image, request, &sections));
    dwarf_sections_free(&sections);
}
