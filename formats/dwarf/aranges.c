#include "formats/dwarf/aranges.h"

#include "base/cursor.h"

/* One unit's list: DWARF 5, section 6.1.2. Returns false if it is damaged. */
static bool read_list(struct cursor *section, const struct dwarf_targets *targets, uint64_t *units,
                      struct map *listed)
{
    size_t start = section->offset;
    uint64_t length = cursor_u32(section);
    unsigned offset_size = length == UINT32_MAX ? 8 : 4;
    if (offset_size == 8)
        length = cursor_u64(section);
    size_t length_size = section->offset - start;
    struct cursor list = cursor_split(section, length);
    uint16_t version = cursor_u16(&list);
    uint64_t unit = cursor_uint(&list, offset_size);
    uint8_t address_size = cursor_u8(&list), segment_size = cursor_u8(&list);
    if (list.failed || version != 2 || (address_size != 4 && address_size != 8) || segment_size)
        return false;
    /* The ranges are aligned to their own size, counted from the start of the list. */
    cursor_skip(&list, -(length_size + list.offset) % (2 * (size_t)address_size));
    for (bool is_listed = false;;) {
        uint64_t address = cursor_uint(&list, address_size),
                 size = cursor_uint(&list, address_size);
        if (list.failed || (!address && !size))
            return !list.failed;
        if (!is_listed)
            map_insert(listed, unit);
        is_listed = true;
        struct target_span span = targets_in(targets, (struct range){address, address + size});
        for (size_t i = span.first; i < span.end; i++)
            units[i] = min_u64(units[i], unit);
    }
}

static void clear(const struct dwarf_targets *targets, uint64_t *units)
{
    for (size_t i = 0; i < targets->count; i++)
        units[i] = NO_LISTED_UNIT;
}

void dwarf_read_aranges(struct bytes aranges, bool big_endian, const struct dwarf_targets *targets,
                        uint64_t *units, struct map *listed)
{
    clear(targets, units);
    for (struct cursor section = cursor_over(aranges, big_endian); cursor_left(&section);) {
        if (!read_list(&section, targets, units, listed)) {
            clear(targets, units);
            map_free(listed);
            return;
        }
    }
}
