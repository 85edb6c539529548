/* Reading the wire format of Protocol Buffers. Damage fails the cursor. */
#pragma once

#include "base/cursor.h"

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5,
};

struct wire_field {
    uint64_t number;
    enum wire_type type;
    uint64_t value;     /* 0 for WIRE_BYTES. */
    struct bytes bytes; /* A string, a message or packed numbers. For a varint, its own bytes. */
};

/* False at the end of the message, and on damage. */
static inline bool wire_next(struct cursor *message, struct wire_field *field)
{
    if (!cursor_left(message))
        return false;
    uint64_t tag = cursor_uleb(message);
    *field = (struct wire_field){.number = tag >> 3, .type = tag & 7};
    struct cursor start = *message;
    switch (field->type) {
    case WIRE_VARINT:
        field->value = cursor_uleb(message);
        field->bytes = cursor_bytes(&start, message->offset - start.offset);
        break;
    case WIRE_FIXED64:
        field->value = cursor_u64(message);
        break;
    case WIRE_BYTES:
        field->bytes = cursor_bytes(message, cursor_uleb(message));
        break;
    case WIRE_FIXED32:
        field->value = cursor_u32(message);
        break;
    default:
        cursor_fail(message);
    }
    if (!field->number)
        cursor_fail(message);
    return !message->failed;
}
