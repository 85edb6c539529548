/* Tells records from damage. A record has no checksum, but most must have exactly the size that
 * their fields add up to, and each is followed by another.
 *
 * A window starts at the place in question. It reaches past the header of the next record, or to
 * the end of what there is. */
#pragma once

#include "formats/perf/metadata.h"

enum {
    PERF_WINDOW_MAX = UINT16_MAX + PERF_RECORD_HEADER_SIZE
};

/* Whether the window starts with a header that some perf, maybe a future one, could write. */
bool perf_header_is_plausible(struct bytes window, bool big_endian);

/* Decodes the record, with its event and time if it is the kernel's. Returns false if it cannot be
 * trusted. */
bool perf_verify_record(const struct perf_metadata *metadata, struct bytes window,
                        struct perf_record *record);

/* A stricter test, for finding the first record after damage among arbitrary bytes. */
bool perf_can_resume_at(const struct perf_metadata *metadata, struct bytes window);
