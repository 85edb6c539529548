/* The identity of a binary. Zeroed means that it is not known. */
#pragma once

#include "base/common.h"

enum {
    BUILD_ID_MAX = 20, /* All that perf records; a longer id is cut to this. */
    BUILD_ID_TEXT = 2 * BUILD_ID_MAX + 1,
};

struct build_id {
    uint8_t size;
    uint8_t bytes[BUILD_ID_MAX];
};

struct build_id build_id_from_bytes(struct bytes bytes);
/* Ignores trailing zeros, with which older perf pads short ids. An unknown id equals nothing. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
/* Lower-case hexadecimal; "" for an unknown id. Returns text. */
const char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT]);
