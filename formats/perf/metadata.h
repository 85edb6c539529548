/* Gathers a recording's header, from a file's sections or a pipe's records, and tells which event
 * a record belongs to. Zeroed is empty. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/hash.h"
#include "formats/perf/header.h"
#include "formats/perf/layout.h"

enum {
    /* An event's index has 16 bits. Each counter (an event on a CPU or thread) has one id. */
    PERF_EVENTS_MAX = 1 << 16,
    PERF_IDS_MAX = 1 << 23,
};

struct perf_metadata {
    struct perf_header header;
    struct arena arena;
    struct map events_by_id;
    struct map tracepoint_names; /* By config. */
    uint64_t id_count;
    size_t finalized; /* So many events are final, and other threads may read them. */

    bool has_data_files;  /* The records are in data.N beside this file. */
    uint32_t buffer_size; /* Of each of the kernel's buffers. Only -z records it. */
};

void perf_metadata_free(struct perf_metadata *metadata);

/* The ids are 64-bit numbers. Fails only past a limit. */
MUST_USE struct error *perf_metadata_add_event(struct perf_metadata *metadata, struct bytes attr,
                                               struct bytes ids);
/* Copies a string that ends at a zero or at the end of the bytes. NULL if it is empty. */
const char *perf_metadata_string(struct perf_metadata *metadata, struct bytes bytes);
/* Does nothing for a NULL event or name, or an event that is final. */
void perf_metadata_name_event(struct perf_metadata *metadata, struct perf_event *event,
                              const char *name);
/* Makes the events final, and fills in what follows from their names and attributes. */
void perf_metadata_finalize(struct perf_metadata *metadata);

static inline struct perf_event *perf_metadata_event(const struct perf_metadata *metadata,
                                                     uint64_t id)
{
    union map_value *found = map_find(&metadata->events_by_id, id);
    return found ? found->pointer : NULL;
}

/* The header at `at`, which has at least its 8 bytes. The size must be checked before use: it
 * wraps around if the header states less than its own. */
static inline struct perf_record perf_record_at(const uint8_t *at, bool big_endian)
{
    return (struct perf_record){
        .body = at + PERF_RECORD_HEADER_SIZE,
        .type = min_u64(load_u32(at, big_endian), UINT16_MAX),
        .misc = load_u16(at + 4, big_endian),
        .size = (uint32_t)load_u16(at + 6, big_endian) - PERF_RECORD_HEADER_SIZE,
    };
}

/* With stack dumps each header is a cache miss that waits for the one before. Samples have much the
 * same size, so this fetches where the next few probably start. Only `left` bytes follow `at`.
 * GCC drops a call to it that is not inlined, as having no effect. */
__attribute__((always_inline)) static inline void perf_prefetch_records(const uint8_t *at,
                                                                        size_t size, size_t left)
{
    enum {
        LINE = 64,
        LINES = 5,
        AHEAD = 3
    };
    if (AHEAD * size + LINES * LINE > left)
        return;
    for (size_t line = 0; line < LINES; line++) {
        __builtin_prefetch(at + size - LINE + line * LINE);
        __builtin_prefetch(at + AHEAD * size - LINE + line * LINE);
    }
}

/* Fills in the event and the time of one of the kernel's records. There must be an event. Returns
 * false if the record names one that is not known, and then takes the first. */
bool perf_metadata_identify(const struct perf_metadata *metadata, struct perf_record *record);
