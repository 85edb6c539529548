#include "formats/dwarf/split.h"

#include <string.h>

#include "formats/dwarf/package_index.h"
#include "formats/dwarf/units.h"

static uint64_t unit_id(struct dwarf_unit *unit)
{
    uint64_t id = 0;
    dwarf_cu_info(unit->root.cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    return id;
}

bool dwarf_skeleton_link(struct dwarf_unit *unit, struct split_unit_link *link)
{
    const char *name =
        die_either_string(unit->handle, &unit->root, DW_AT_dwo_name, DW_AT_GNU_dwo_name);
    if (!name || !*name)
        return false;
    const char *directory = die_string(unit->handle, &unit->root, DW_AT_comp_dir);
    *link = (struct split_unit_link){name, directory ? directory : "", unit_id(unit)};
    return true;
}

static struct bytes share_from(struct dwarf_unit *skeleton, enum dwarf_section kind, uint64_t start)
{
    struct bytes whole = skeleton->handle->sections->contents[kind];
    return bytes_slice(whole, start, whole.size - start);
}

static void borrow_from_skeleton(struct dwarf_unit *skeleton, struct dwarf_sections *sections)
{
    Dwarf_Die *root = &skeleton->root;
    unsigned base = dwarf_hasattr(root, DW_AT_addr_base) ? DW_AT_addr_base : DW_AT_GNU_addr_base;
    sections->contents[DEBUG_ADDR] = share_from(skeleton, DEBUG_ADDR, die_number(root, base));
    sections->contents[DEBUG_RANGES] =
        share_from(skeleton, DEBUG_RANGES, die_number(root, DW_AT_GNU_ranges_base));
}

struct unit_match {
    uint64_t id;
    struct dwarf_unit *unit;
};

static struct error *match_unit(void *context, struct dwarf_unit *unit)
{
    struct unit_match *match = context;
    if (unit_id(unit) == match->id)
        *match->unit = *unit;
    return NULL;
}

static struct error *search_sections(uint64_t id, struct split_unit *split)
{
    dwarf_handle_close(TAKE(split->handle));
    TRY(dwarf_handle_open(&split->sections, NULL, &split->handle));
    return dwarf_each_unit(split->handle, match_unit, &(struct unit_match){id, &split->unit});
}

/* GCC gives each type unit a section of its own, of the same name. */
static struct error *search_object(const struct elf_image *file, uint64_t id,
                                   struct split_unit *split)
{
    for (size_t i = file->section_count; i-- && !split->unit.handle;) {
        const char *name = file->sections[i].name;
        if (strcmp(name, ".debug_info.dwo") != 0 && strcmp(name, ".zdebug_info.dwo") != 0)
            continue;
        TRY(elf_section_contents(file, &file->sections[i], &split->sections.contents[DEBUG_INFO]));
        TRY(search_sections(id, split));
    }
    return NULL;
}

/* `skeleton` may be NULL, if the unit's addresses will not be read. */
static struct error *open_unit(const struct elf_image *file, uint64_t id,
                               struct dwarf_unit *skeleton, struct split_unit *split)
{
    *split = (struct split_unit){0};
    TRY(dwarf_sections_load(file, (struct dwarf_sections_request){.split = true},
                            &split->sections));
    if (skeleton)
        borrow_from_skeleton(skeleton, &split->sections);
    struct bytes index = elf_image_contents(file, ".debug_cu_index");
    if (!index.size)
        TRY(search_object(file, id, split));
    else if (package_index_narrow(index, id, &split->sections))
        TRY(search_sections(id, split));
    return split->unit.handle ? NULL : error_create(ERROR_NOT_FOUND, "it is from another build");
}

struct error *split_unit_open(struct dwarf_unit *skeleton, const struct elf_image *file,
                              struct split_unit *split)
{
    TRY(open_unit(file, unit_id(skeleton), skeleton, split));
    Dwarf_Addr base;
    if (dwarf_lowpc(&skeleton->root, &base) == 0)
        split->unit.split_base = base;
    return NULL;
}

void split_unit_close(struct split_unit *split)
{
    dwarf_handle_close(split->handle);
    dwarf_sections_free(&split->sections);
    *split = (struct split_unit){0};
}

bool split_file_holds(const struct elf_image *image, uint64_t id)
{
    CLEANUP(split_unit_close) struct split_unit split;
    CLEANUP(error_destroy_cleanup) struct error *error = open_unit(image, id, NULL, &split);
    return !error;
}
