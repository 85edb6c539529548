/* An entry is an address, a line, a column, and a file name that ends with a NUL. */
#include "formats/jit/lines.h"

#include "base/cursor.h"
#include "base/sorted.h"

enum {
    ENTRY_HEAD_SIZE = 16,
    /* V8 adds the size of an ELF header to each address, to suit the files of `perf inject`. */
    V8_ADDRESS_BIAS = 0x40,
    /* A name of this one byte stands for the name of the entry before. */
    SAME_FILE = 0xff,
};

struct line_reader {
    struct cursor entries;
    uint64_t base, size; /* What the function's first byte is written as, and its length. */
};

/* Node 20 frees a file's name before it writes it, so the name starts with the allocator's own
 * data, NULs included. Its end is then the first NUL that an address in the function follows. */
static struct bytes read_damaged_name(struct line_reader *reader, size_t previous_size)
{
    struct cursor *entries = &reader->entries;
    struct bytes rest = {entries->data + entries->offset, cursor_left(entries)};
    if (!rest.data)
        return (struct bytes){0};
    for (size_t size = 0; size + 1 + ENTRY_HEAD_SIZE < rest.size; size++) {
        if (!rest.data[size] &&
            load_u64(rest.data + size + 1, entries->big_endian) - reader->base <= reader->size) {
            cursor_skip(entries, size + 1);
            return bytes_slice(rest, 0, size);
        }
    }
    /* The last name is followed by the record's padding. */
    cursor_skip(entries, rest.size);
    while (rest.size && !rest.data[rest.size - 1] && rest.size != previous_size)
        rest.size--;
    return rest;
}

static bool has_control_bytes(struct bytes name)
{
    for (size_t i = 0; i < name.size; i++)
        if (name.data[i] < ' ')
            return true;
    return false;
}

/* V8 names a function "JS:*name FILE:LINE:COLUMN". This gives FILE if it is as long as `size`. */
static struct bytes file_in_name(struct bytes name, size_t size)
{
    size_t end = name.size;
    for (unsigned numbers = 0; numbers < 2; numbers++) {
        size_t digits = end;
        while (digits && name.data[digits - 1] >= '0' && name.data[digits - 1] <= '9')
            digits--;
        if (digits && digits < end && name.data[digits - 1] == ':')
            end = digits - 1;
    }
    return end > size && name.data[end - size - 1] == ' ' ? bytes_slice(name, end - size, size)
                                                          : (struct bytes){0};
}

/* perf's JVM agent, which names methods "LProg;leaf(I)I", passes on HotSpot's own addresses. Each
 * is where the instructions of its line end: for a call, the return address. */
static bool lists_ends(struct bytes name)
{
    return name.size && name.data[0] == 'L' && memchr(name.data, ';', name.size) &&
           memchr(name.data, '(', name.size);
}

static void turn_ends_into_starts(jit_lines *lines)
{
    VECTOR_PUSH(lines, (struct jit_line){0});
    for (size_t i = lines->count - 1; i > 0; i--)
        lines->items[i].offset = lines->items[i - 1].offset;
    lines->items[0].offset = 0;
}

void jit_lines_read(const struct code_map *map, const struct jit_code *code, jit_lines *lines)
{
    const struct jit_details *details = code_map_details(map, code);
    struct line_reader reader = {
        .entries = cursor_over(details->line_entries, map->big_endian),
        .base = details->first_address + (map->is_from_v8 ? V8_ADDRESS_BIAS : 0),
        .size = code->range.end - code->range.start,
    };
    struct bytes name = {0};
    lines->count = 0;
    while (cursor_left(&reader.entries) > ENTRY_HEAD_SIZE) {
        struct jit_line line = {.offset = cursor_u64(&reader.entries) - reader.base};
        line.line = cursor_u32(&reader.entries);
        cursor_skip(&reader.entries, sizeof(uint32_t));
        if (map->is_from_v8) {
            name = read_damaged_name(&reader, name.size);
            line.file = has_control_bytes(name) ? file_in_name(code->name, name.size) : name;
        } else {
            const char *text = cursor_string(&reader.entries);
            if (reader.entries.failed)
                break;
            if ((uint8_t)text[0] != SAME_FILE || text[1])
                name = (struct bytes){(const uint8_t *)text, strlen(text)};
            line.file = name;
        }
        if (line.offset <= reader.size)
            VECTOR_PUSH(lines, line);
    }
    if (lines->count)
        sort_by_address(lines->items, lines->count, sizeof *lines->items);
    if (lists_ends(code->name))
        turn_ends_into_starts(lines);
}

const struct jit_line *jit_lines_find(const jit_lines *lines, uint64_t offset)
{
    size_t count = COUNT_UP_TO(lines, offset);
    return count ? &lines->items[count - 1] : NULL;
}
