#include "formats/dwarf/entries.h"

#include <inttypes.h>

#include "base/cursor.h"

/* dwarf_siblingof() would read all of a parent's children again to find what follows it. */
static bool leave_lists(struct bytes info, const uint8_t *at, Dwarf_Die *die, size_t *depth)
{
    const uint8_t *end = info.data + info.size;
    for (; at && at < end && !*at; at++)
        if (!(*depth)--)
            return false;
    *die = (Dwarf_Die){.addr = (void *)at, .cu = die->cu};
    return at && at < end;
}

bool die_walk(struct dwarf_unit *unit, die_visitor *visit, void *context)
{
    struct bytes info = unit->handle->sections->contents[DEBUG_INFO];
    Dwarf_Die die, next;
    int status = dwarf_child(&unit->root, &die);
    if (status)
        return status > 0;
    for (size_t depth = 0;;) {
        if (dwarf_tag(&die) == DW_TAG_invalid)
            return false;
        enum die_step step = visit(context, &die, depth);
        if (step == DIE_STOP)
            return true;
        status = step == DIE_ENTER && dwarf_haschildren(&die) ? dwarf_child(&die, &next) : 1;
        if (status == 0)
            depth++;
        else if (status > 0)
            status = dwarf_siblingof(&die, &next);
        if (status < 0)
            return false;
        if (status == 0)
            die = next;
        else if (!leave_lists(info, next.addr, &die, &depth))
            return true;
    }
}

/* Where a split unit's DWARF 5 range list starts, or 0 if the entry has none. */
static uint64_t split_list_offset(const struct dwarf_unit *unit, Dwarf_Die *die)
{
    const struct dwarf_sections *sections = unit->handle->sections;
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    uint8_t offset_size;
    if (!sections->contents[DEBUG_RNGLISTS].size ||
        dwarf_formudata(dwarf_attr(die, DW_AT_ranges, &attribute), &value) != 0 ||
        dwarf_cu_info(die->cu, NULL, NULL, NULL, NULL, NULL, NULL, &offset_size) != 0)
        return 0;
    if (dwarf_whatform(&attribute) != DW_FORM_rnglistx)
        return value;
    uint64_t header_size = offset_size == 8 ? 20 : 12;
    struct cursor offsets = cursor_over(sections->contents[DEBUG_RNGLISTS], sections->big_endian);
    cursor_seek(&offsets, header_size + value * offset_size);
    return header_size + cursor_uint(&offsets, offset_size);
}

bool die_each_range(const struct dwarf_unit *unit, Dwarf_Die *die,
                    void (*found)(void *context, struct range range), void *context)
{
    bool listed = dwarf_hasattr(die, DW_AT_ranges);
    if (!listed && !dwarf_hasattr(die, DW_AT_high_pc))
        return true;
    bool rebased = listed && unit->split_base;
    ptrdiff_t next = rebased ? (ptrdiff_t)split_list_offset(unit, die) : 0;
    Dwarf_Addr base = unit->split_base, start, end;
    while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
        /* When it starts a list itself, libdw sets the base that it knows, which is 0. */
        uint64_t missing = rebased && !base ? unit->split_base : 0;
        found(context, (struct range){start + missing, end + missing});
    }
    return next == 0;
}

uint64_t die_number(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(die, attribute, &found), &value) == 0 ? value : 0;
}

static bool ends_within(const struct dwarf_sections *sections, enum dwarf_section kind,
                        const char *text)
{
    struct bytes contents = sections->contents[kind];
    size_t offset = (uintptr_t)text - (uintptr_t)contents.data;
    return offset < contents.size && memchr(text, 0, contents.size - offset);
}

const char *die_string(const struct dwarf_handle *handle, Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    if (!dwarf_hasattr(die, attribute))
        return "";
    const char *text = dwarf_formstring(dwarf_attr(die, attribute, &found));
    if (!text || dwarf_whatform(&found) != DW_FORM_string)
        return text;
    for (; handle; handle = handle->shared)
        if (ends_within(handle->sections, DEBUG_INFO, text) ||
            ends_within(handle->sections, DEBUG_TYPES, text))
            return text;
    return NULL;
}

const char *die_either_string(const struct dwarf_handle *handle, Dwarf_Die *die, unsigned attribute,
                              unsigned older_attribute)
{
    return die_string(handle, die, dwarf_hasattr(die, attribute) ? attribute : older_attribute);
}

/* libdw 0.188 looks for the target of DWARF 5's forms in the wrong file. */
static bool follow_to_shared(const struct dwarf_handle *handle, const Dwarf_Attribute *reference,
                             Dwarf_Die *die)
{
    struct bytes info = handle->sections->contents[DEBUG_INFO];
    struct cursor cursor = cursor_over(info, handle->sections->big_endian);
    cursor_seek(&cursor, (uintptr_t)reference->valp - (uintptr_t)info.data);
    uint64_t offset = cursor_uint(&cursor, reference->form == DW_FORM_ref_sup4 ? 4 : 8);
    return handle->shared && !cursor.failed && dwarf_offdie(handle->shared->dwarf, offset, die);
}

int die_follow(const struct dwarf_handle *handle, Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute reference;
    if (!dwarf_hasattr(die, attribute))
        return 1;
    if (!dwarf_attr(die, attribute, &reference))
        return -1;
    bool is_shared = reference.form == DW_FORM_ref_sup4 || reference.form == DW_FORM_ref_sup8;
    bool found = is_shared ? follow_to_shared(handle, &reference, die)
                           : dwarf_formref_die(&reference, die) != NULL;
    struct sparse_info *sparse = handle->sections->sparse_info;
    if (found && sparse && !sparse_info_holds(sparse, die->addr))
        return -1;
    return found && dwarf_tag(die) != DW_TAG_invalid ? 0 : -1;
}

struct error *dwarf_unit_damage(struct dwarf_unit *unit, const char *part)
{
    uint64_t offset = dwarf_dieoffset(&unit->root) - dwarf_cuoffset(&unit->root);
    return error_create(ERROR_CORRUPT, "the unit at offset %#" PRIx64 " has damaged %s", offset,
                        part);
}
