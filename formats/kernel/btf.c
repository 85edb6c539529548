#include "formats/kernel/btf.h"

#include "base/cursor.h"

enum {
    BTF_MAGIC = 0xeb9f,
    KIND_FUNCTION = 12,
    LAST_KIND = 19,
};

/* What follows a type's common part: some bytes, and some more for each of its members. */
static const struct {
    uint8_t fixed, per_member;
} extra_bytes[LAST_KIND + 1] = {
    [1] = {.fixed = 4},        /* Integer */
    [3] = {.fixed = 12},       /* Array */
    [4] = {.per_member = 12},  /* Structure */
    [5] = {.per_member = 12},  /* Union */
    [6] = {.per_member = 8},   /* Enumeration */
    [13] = {.per_member = 8},  /* Prototype */
    [14] = {.fixed = 4},       /* Variable */
    [15] = {.per_member = 12}, /* Section */
    [17] = {.fixed = 4},       /* Tag of a declaration */
    [19] = {.per_member = 12}, /* 64-bit enumeration */
};

static struct bytes read_part(struct cursor *header, struct bytes body)
{
    uint32_t offset = cursor_u32(header);
    struct bytes part = bytes_slice(body, offset, cursor_u32(header));
    if (!part.data)
        cursor_fail(header);
    return part;
}

struct error *btf_open(struct bytes bytes, struct btf *btf)
{
    bool big_endian = bytes.size && bytes.data[0] == BTF_MAGIC >> 8;
    struct cursor header = cursor_over(bytes, big_endian);
    if (cursor_u16(&header) != BTF_MAGIC || cursor_u8(&header) != 1)
        return error_create(ERROR_UNSUPPORTED, ".BTF has an unknown format");
    cursor_skip(&header, 1); /* Flags */
    uint32_t header_size = cursor_u32(&header);
    struct bytes body = bytes_slice(bytes, header_size, bytes.size - header_size);
    *btf = (struct btf){.types = read_part(&header, body), .big_endian = big_endian};
    btf->strings = read_part(&header, body);
    return header.failed ? error_create(ERROR_CORRUPT, ".BTF is cut short") : NULL;
}

static const char *string_at(const struct btf *btf, const struct btf *base, uint64_t offset)
{
    if (base && offset < base->strings.size)
        btf = base;
    else if (base)
        offset -= base->strings.size;
    return bytes_string_at(btf->strings, offset);
}

struct error *btf_each_function(const struct btf *btf, const struct btf *base,
                                void (*found)(void *context, const char *name), void *context)
{
    struct cursor types = cursor_over(btf->types, btf->big_endian);
    while (cursor_left(&types)) {
        uint32_t name_offset = cursor_u32(&types), info = cursor_u32(&types);
        unsigned kind = info >> 24 & 0x1f, members = info & 0xffff;
        if (kind > LAST_KIND)
            return error_create(ERROR_UNSUPPORTED, ".BTF has a type of the unknown kind %u", kind);
        cursor_skip(&types, sizeof(uint32_t) + extra_bytes[kind].fixed +
                                extra_bytes[kind].per_member * members);
        if (kind != KIND_FUNCTION)
            continue;
        const char *name = string_at(btf, base, name_offset);
        if (!*name)
            return error_create(ERROR_CORRUPT, ".BTF has a function whose name is not there");
        found(context, name);
    }
    return types.failed ? error_create(ERROR_CORRUPT, ".BTF is cut short") : NULL;
}
