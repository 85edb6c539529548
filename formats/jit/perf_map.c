#include <string.h>

#include "formats/hex.h"
#include "formats/jit/code_map.h"

static bool scan_field(const uint8_t **at, const uint8_t *end, uint64_t *value)
{
    if (end - *at > 2 && (*at)[0] == '0' && ((*at)[1] | 0x20) == 'x')
        *at += 2;
    return scan_hex(at, end, value) && scan_blanks(at, end);
}

static bool read_line(struct code_map *map, const uint8_t *at, const uint8_t *end)
{
    while (end > at && end[-1] <= ' ')
        end--;
    scan_blanks(&at, end);
    if (at == end || *at == '#')
        return true;
    uint64_t start, size;
    if (!scan_field(&at, end, &start) || !scan_field(&at, end, &size))
        return false;
    return code_map_add(map, start, size, 0, (struct bytes){at, end - at});
}

void code_map_read_text(struct code_map *map, struct bytes text)
{
    size_t offset = text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    char line_end = text.size && memchr(text.data, '\n', text.size) ? '\n' : '\r';
    for (size_t line = 1; offset < text.size; line++) {
        const uint8_t *at = text.data + offset, *newline = memchr(at, line_end, text.size - offset);
        size_t length = newline ? (size_t)(newline - at) : text.size - offset;
        if (!read_line(map, at, at + length))
            code_map_note_bad_entry(map, line);
        offset += length + 1;
    }
    code_map_finish(map);
}
