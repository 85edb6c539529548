#include "formats/dwarf/units.h"

#include <inttypes.h>

#include "formats/dwarf/aranges.h"

struct unit_search {
    const struct dwarf_targets *targets;
    uint64_t *roots;
    size_t left;
    struct map listed; /* The offsets of the units that .debug_aranges has. */
    uint64_t root;     /* Of the unit whose ranges are being read. */
    struct error *damage;
};

/* .debug_aranges gives the offsets of units, and a unit's root follows its header. */
static void read_aranges(const struct dwarf_handle *handle, struct unit_search *search)
{
    const struct dwarf_sections *sections = handle->sections;
    dwarf_read_aranges(sections->contents[DEBUG_ARANGES], sections->big_endian, search->targets,
                       search->roots, &search->listed);
    for (size_t i = 0; i < search->targets->count; i++) {
        uint64_t unit = search->roots[i];
        Dwarf_Off next;
        size_t header_size;
        bool has_root =
            unit != NO_LISTED_UNIT && dwarf_next_unit(handle->dwarf, unit, &next, &header_size,
                                                      NULL, NULL, NULL, NULL, NULL, NULL) == 0;
        search->roots[i] = has_root ? unit + header_size : NO_UNIT;
        search->left -= has_root;
    }
}

static void claim_unlisted(void *context, struct range range)
{
    struct unit_search *search = context;
    struct target_span span = targets_in(search->targets, range);
    for (size_t i = span.first; i < span.end; i++) {
        if (search->roots[i] != NO_UNIT)
            continue;
        search->roots[i] = search->root;
        search->left--;
    }
}

static struct error *ask_unit(void *context, struct dwarf_unit *unit)
{
    struct unit_search *search = context;
    search->root = dwarf_dieoffset(&unit->root);
    if (!search->left || map_find(&search->listed, search->root - dwarf_cuoffset(&unit->root)))
        return NULL;
    bool sound = dwarf_tag(&unit->root) != DW_TAG_invalid &&
                 die_each_range(unit, &unit->root, claim_unlisted, search);
    if (!sound && !search->damage)
        search->damage = dwarf_unit_damage(unit, "ranges");
    return NULL;
}

struct error *dwarf_find_units(const struct dwarf_handle *handle,
                               const struct dwarf_targets *targets, uint64_t *roots)
{
    struct unit_search search = {.targets = targets, .roots = roots, .left = targets->count};
    read_aranges(handle, &search);
    struct error *error = search.left ? dwarf_each_unit(handle, ask_unit, &search) : NULL;
    map_free(&search.listed);
    if (!error)
        return search.damage;
    error_destroy(search.damage);
    return error;
}

struct error *dwarf_unit_open(const struct dwarf_handle *handle, uint64_t root,
                              struct dwarf_unit *unit)
{
    *unit = (struct dwarf_unit){.handle = handle};
    if (dwarf_offdie(handle->dwarf, root, &unit->root) && dwarf_tag(&unit->root) != DW_TAG_invalid)
        return NULL;
    return error_create(ERROR_CORRUPT, "the entry at offset %#" PRIx64 " is damaged", root);
}

struct error *dwarf_each_unit(const struct dwarf_handle *handle,
                              struct error *(*visit)(void *context, struct dwarf_unit *unit),
                              void *context)
{
    uint64_t size = handle->sections->contents[DEBUG_INFO].size;
    for (Dwarf_Off at = 0, next; at < size; at = next) {
        size_t header_size;
        uint8_t type;
        struct dwarf_unit unit = {.handle = handle};
        if (dwarf_next_unit(handle->dwarf, at, &next, &header_size, NULL, NULL, NULL, NULL, NULL,
                            NULL) != 0 ||
            next <= at || next > size ||
            !dwarf_offdie(handle->dwarf, at + header_size, &unit.root) ||
            dwarf_cu_info(unit.root.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0)
            return error_create(ERROR_CORRUPT,
                                "the unit at offset %#" PRIx64 " has a damaged header",
                                (uint64_t)at);
        if (type != DW_UT_type && type != DW_UT_split_type)
            TRY(visit(context, &unit));
    }
    return NULL;
}
