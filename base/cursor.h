/* The one reader of binary input: bounds-checked, in the input's byte order, at any alignment.
 *
 * A read past the end gives zero, moves to the end and sets `failed` for good, so a parser reads a
 * whole structure and checks once. */
#pragma once

#include <string.h>

#include "base/common.h"

struct cursor {
    const uint8_t *data;
    size_t size, offset;
    bool big_endian, failed;
};

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* Unchecked loads, for bytes whose bounds the caller has already checked. */
static inline uint16_t load_u16(const uint8_t *at, bool big_endian)
{
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return big_endian == HOST_IS_BIG_ENDIAN ? value : __builtin_bswap16(value);
}

static inline uint32_t load_u32(const uint8_t *at, bool big_endian)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return big_endian == HOST_IS_BIG_ENDIAN ? value : __builtin_bswap32(value);
}

static inline uint64_t load_u64(const uint8_t *at, bool big_endian)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return big_endian == HOST_IS_BIG_ENDIAN ? value : __builtin_bswap64(value);
}

/* The low `bits` bits (1 to 64) of value as a two's complement number. */
static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline struct cursor cursor_over(struct bytes bytes, bool big_endian)
{
    return (struct cursor){.data = bytes.data, .size = bytes.size, .big_endian = big_endian};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->size - cursor->offset;
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->offset = cursor->size;
    cursor->failed = true;
}

static inline void cursor_seek(struct cursor *cursor, uint64_t offset)
{
    if (offset > cursor->size || cursor->failed)
        cursor_fail(cursor);
    else
        cursor->offset = offset;
}

/* Steps over size bytes and returns where they start, or NULL if they are not all there. */
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t size)
{
    if (UNLIKELY(size > cursor_left(cursor))) {
        cursor_fail(cursor);
        return NULL;
    }
    cursor->offset += size;
    return cursor->data ? cursor->data + cursor->offset - size : NULL;
}

static inline void cursor_skip(struct cursor *cursor, uint64_t size)
{
    (void)cursor_take(cursor, size);
}

static inline struct bytes cursor_bytes(struct cursor *cursor, uint64_t size)
{
    const uint8_t *at = cursor_take(cursor, size);
    return (struct bytes){at, at ? size : 0};
}

/* count items of item_size bytes each. The product cannot overflow unnoticed. */
static inline struct bytes cursor_array(struct cursor *cursor, uint64_t count, size_t item_size)
{
    uint64_t size;
    return cursor_bytes(cursor,
                        __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

/* A cursor over the next size bytes, failed from the start if they are not all there. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
    struct cursor part = cursor_over(cursor_bytes(cursor, size), cursor->big_endian);
    part.failed = cursor->failed;
    return part;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    const uint8_t *at = cursor_take(cursor, 1);
    return at ? *at : 0;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    const uint8_t *at = cursor_take(cursor, 2);
    return at ? load_u16(at, cursor->big_endian) : 0;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    const uint8_t *at = cursor_take(cursor, 4);
    return at ? load_u32(at, cursor->big_endian) : 0;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    const uint8_t *at = cursor_take(cursor, 8);
    return at ? load_u64(at, cursor->big_endian) : 0;
}

/* An unsigned number of 1, 2, 4 or 8 bytes. Another size fails. */
uint64_t cursor_uint(struct cursor *cursor, unsigned size);
uint64_t cursor_uleb(struct cursor *cursor);
int64_t cursor_sleb(struct cursor *cursor);
/* A terminated string, in place; "" on failure. */
const char *cursor_string(struct cursor *cursor);
/* The same for one in a string table. */
const char *bytes_string_at(struct bytes table, uint64_t offset);
/* Steps to the next offset that is a multiple of alignment. */
void cursor_align(struct cursor *cursor, size_t alignment);
