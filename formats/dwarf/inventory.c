#include "formats/dwarf/inventory.h"

#include "formats/dwarf/debug_file.h"
#include "formats/dwarf/function_names.h"
#include "formats/dwarf/split.h"
#include "formats/dwarf/units.h"

struct inventory {
    const struct dwarf_file_finder *finder;
    const struct dwarf_inventory_sink *sink;
    struct range code;
    struct dwarf_unit *unit;
    bool has_code, damaged;
};

static void note_range(void *context, struct range range)
{
    struct inventory *inventory = context;
    if (range.start >= range.end || !range_contains(inventory->code, range.start))
        return;
    inventory->has_code = true;
    inventory->sink->defined(inventory->sink->context, range);
}

static enum die_step visit_entry(void *context, Dwarf_Die *die, size_t depth)
{
    (void)depth;
    struct inventory *inventory = context;
    if (dwarf_tag(die) != DW_TAG_subprogram)
        return DIE_ENTER;
    inventory->has_code = false;
    inventory->damaged |= !die_each_range(inventory->unit, die, note_range, inventory);
    struct dwarf_declaration declared;
    if (!inventory->has_code && dwarf_declaration_of(inventory->unit->handle, die, &declared))
        inventory->sink->declared(inventory->sink->context,
                                  *declared.linkage_name ? declared.linkage_name : declared.name);
    return DIE_ENTER;
}

static struct error *read_entries(struct inventory *inventory, struct dwarf_unit *unit)
{
    inventory->unit = unit;
    bool sound = die_walk(unit, visit_entry, inventory) && !inventory->damaged;
    inventory->unit = NULL;
    return sound ? NULL : dwarf_unit_damage(unit, "entries");
}

static struct error *visit_unit(void *context, struct dwarf_unit *unit)
{
    struct inventory *inventory = context;
    struct split_unit_link link;
    if (!dwarf_skeleton_link(unit, &link))
        return read_entries(inventory, unit);
    const struct dwarf_file_finder *finder = inventory->finder;
    const struct elf_image *file =
        finder->find_split ? finder->find_split(finder->context, &link) : NULL;
    if (!file)
        return error_create(ERROR_NOT_FOUND, "%s is missing", link.name);
    CLEANUP(split_unit_close) struct split_unit split = {0};
    struct error *error = split_unit_open(unit, file, &split);
    return error_prefix(error ? error : read_entries(inventory, &split.unit), "%s", link.name);
}

struct error *dwarf_take_inventory(const struct elf_image *image,
                                   const struct dwarf_file_finder *finder,
                                   const struct dwarf_inventory_sink *sink)
{
    CLEANUP(debug_file_free) struct debug_file file;
    TRY(debug_file_load(image, finder, (struct dwarf_sections_request){0}, &file));
    if (file.missing_shared)
        return error_create(ERROR_NOT_FOUND, "%s is missing", file.missing_shared);
    CLEANUP(dwarf_handle_close_cleanup) struct dwarf_handle *handle = NULL;
    TRY(debug_file_open(&file, &handle));
    struct inventory inventory = {finder, sink, file.code};
    TRY(dwarf_each_unit(handle, visit_unit, &inventory));
    return handle->shared ? dwarf_each_unit(handle->shared, visit_unit, &inventory) : NULL;
}
