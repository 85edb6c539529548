/* Where the fields that identify a record lie. A sample starts with them:
 *
 *     IDENTIFIER  IP  TID  TIME  ADDR  ID  STREAM_ID  CPU
 *
 * and with sample_id_all every other record ends with them:
 *
 *     TID  TIME  ID  STREAM_ID  CPU  IDENTIFIER
 *
 * Each takes 8 bytes if the event's sample_type has its bit. */
#pragma once

#include "base/cursor.h"
#include "formats/perf/raw_record.h"

enum {
    PERF_TRAILER_FIELDS = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                          PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER,
};

/* Without a call into libgcc, which is what the builtin costs on baseline x86-64. */
static inline unsigned perf_count_bits(uint64_t bits)
{
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

static inline size_t perf_trailer_size(const struct perf_attr *attr)
{
    return attr->sample_id_all ? 8 * perf_count_bits(attr->sample_type & PERF_TRAILER_FIELDS) : 0;
}

/* The bytes of one field (TID, TIME, ID, CPU or IDENTIFIER), or NULL if the record lacks it. */
static inline const uint8_t *perf_record_field(const struct perf_record *record,
                                               const struct perf_attr *attr, uint32_t field)
{
    uint64_t before = 0;
    switch (field) {
    case PERF_SAMPLE_CPU:
        before |= PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID;
        /* fall through */
    case PERF_SAMPLE_ID:
        before |= PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
        /* fall through */
    case PERF_SAMPLE_TIME:
        before |= PERF_SAMPLE_TID;
        /* fall through */
    case PERF_SAMPLE_TID:
        before |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP;
    }
    if (!(attr->sample_type & field))
        return NULL;
    if (record->type == PERF_RECORD_SAMPLE) {
        size_t offset = 8 * perf_count_bits(attr->sample_type & before);
        return offset + 8 <= record->size ? record->body + offset : NULL;
    }
    size_t trailer = perf_trailer_size(attr);
    if (!trailer || trailer > record->size)
        return NULL;
    if (field == PERF_SAMPLE_IDENTIFIER)
        return record->body + record->size - 8;
    before &= PERF_TRAILER_FIELDS & ~PERF_SAMPLE_IDENTIFIER;
    return record->body + record->size - trailer + 8 * perf_count_bits(attr->sample_type & before);
}

static inline struct cursor perf_record_cursor(const struct perf_record *record)
{
    return cursor_over((struct bytes){record->body, record->size}, record->event->big_endian);
}

enum {
    PERF_MMAP2_PROT_AT = 56
};

/* MMAP2 gained `prot` and `flags` in Linux 3.16. Mainline refused to write it before that, but
 * RHEL 7.0 does, with the path in their place. `prot` has at most 16 bits, even as the st_mode that
 * `perf inject --jit` writes, and the first four bytes of a path have more.
 */
static inline bool perf_mmap2_has_prot(const struct perf_record *record)
{
    struct cursor cursor = perf_record_cursor(record);
    cursor_skip(&cursor, PERF_MMAP2_PROT_AT);
    return cursor_u32(&cursor) <= UINT16_MAX;
}
