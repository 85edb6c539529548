#include "render/export/protobuf.h"

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_SIZED = 2,
};

void proto_number(struct writer *message, unsigned field, uint64_t value)
{
    if (!value)
        return;
    write_uleb(message, field << 3 | WIRE_VARINT);
    write_uleb(message, value);
}

void proto_embed(struct writer *message, unsigned field, struct writer *content)
{
    write_uleb(message, field << 3 | WIRE_SIZED);
    write_uleb(message, content->size);
    write_bytes(message, content->data, content->size);
    content->size = 0;
}
