#include "base/build_id.h"

#include <string.h>

struct build_id build_id_from_bytes(struct bytes bytes)
{
    struct build_id id = {.size = min_u64(bytes.size, BUILD_ID_MAX)};
    if (id.size)
        memcpy(id.bytes, bytes.data, id.size);
    return id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
    return a->size && b->size && memcmp(a->bytes, b->bytes, BUILD_ID_MAX) == 0;
}

const char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT])
{
    static const char digits[] = "0123456789abcdef";
    char *at = text;
    for (unsigned i = 0; i < id->size; i++) {
        *at++ = digits[id->bytes[i] >> 4];
        *at++ = digits[id->bytes[i] & 15];
    }
    *at = '\0';
    return text;
}
