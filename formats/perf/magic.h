/* The first eight bytes of a recording. */
#pragma once

#include "base/cursor.h"
#include "formats/perf/constants.h"

/* In either byte order. */
static inline bool perf_has_magic(struct bytes start, uint64_t magic)
{
    return start.size >= 8 &&
           (load_u64(start.data, false) == magic || load_u64(start.data, true) == magic);
}

/* Whether an input that starts with these bytes is a recording. */
static inline bool perf_is_recording(struct bytes start)
{
    return perf_has_magic(start, PERF_MAGIC) ||
           perf_has_magic(start, load_u64((const uint8_t *)PERF_MAGIC_OLD, false));
}
