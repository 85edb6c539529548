#include "base/cursor.h"

uint64_t cursor_uint(struct cursor *cursor, unsigned size)
{
    switch (size) {
    case 1:
        return cursor_u8(cursor);
    case 2:
        return cursor_u16(cursor);
    case 4:
        return cursor_u32(cursor);
    case 8:
        return cursor_u64(cursor);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

/* Bits beyond the 64th are padding, and are dropped. */
static uint64_t read_leb(struct cursor *cursor, unsigned *bits)
{
    uint64_t value = 0;
    uint8_t byte;
    *bits = 0;
    do {
        byte = cursor_u8(cursor);
        if (*bits < 64) {
            value |= (uint64_t)(byte & 0x7f) << *bits;
            *bits += 7;
        }
    } while (byte & 0x80);
    return cursor->failed ? 0 : value;
}

uint64_t cursor_uleb(struct cursor *cursor)
{
    unsigned bits;
    return read_leb(cursor, &bits);
}

int64_t cursor_sleb(struct cursor *cursor)
{
    unsigned bits;
    uint64_t value = read_leb(cursor, &bits);
    return sign_extend(value, bits < 64 ? bits : 64);
}

const char *cursor_string(struct cursor *cursor)
{
    size_t left = cursor_left(cursor);
    size_t length = left ? strnlen((const char *)cursor->data + cursor->offset, left) : 0;
    const uint8_t *text = cursor_take(cursor, (uint64_t)length + 1);
    return text ? (const char *)text : "";
}

void cursor_align(struct cursor *cursor, size_t alignment)
{
    cursor_skip(cursor, (alignment - cursor->offset % alignment) % alignment);
}

const char *bytes_string_at(struct bytes table, uint64_t offset)
{
    struct cursor cursor = cursor_over(table, false);
    cursor_seek(&cursor, offset);
    return cursor_string(&cursor);
}
