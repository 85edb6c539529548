#include "formats/perf/verify.h"

#include "formats/perf/magic.h"
#include "formats/perf/sample.h"

enum {
    TYPE_LIMIT = 4096,        /* Leaves room for types to come. */
    UNKNOWN_FIELDS_MAX = 256, /* Bytes that a newer kernel may add to a sample. */
    HEADER_SIZE = PERF_RECORD_HEADER_SIZE,
};

enum fit {
    FIT_NONE,    /* The fields need more than there is, or make no sense. */
    FIT_UNKNOWN, /* There is no telling, or there is more than the known fields. */
    FIT_EXACT,
};

/* The kernel's records of a fixed size, which a padded string may follow. */
static const struct shape {
    uint8_t fixed;
    bool has_string, is_known;
} shapes[PERF_RECORD_KERNEL_END] = {
    [PERF_RECORD_MMAP] = {32, true, true},      [PERF_RECORD_MMAP2] = {64, true, true},
    [PERF_RECORD_COMM] = {8, true, true},       [PERF_RECORD_KSYMBOL] = {16, true, true},
    [PERF_RECORD_FORK] = {24, false, true},     [PERF_RECORD_EXIT] = {24, false, true},
    [PERF_RECORD_LOST] = {16, false, true},     [PERF_RECORD_LOST_SAMPLES] = {8, false, true},
    [PERF_RECORD_THROTTLE] = {24, false, true}, [PERF_RECORD_UNTHROTTLE] = {24, false, true},
    [PERF_RECORD_SWITCH] = {0, false, true},    [PERF_RECORD_SWITCH_CPU_WIDE] = {8, false, true},
};

static struct bytes after(struct bytes window, size_t offset)
{
    return (struct bytes){window.data + offset, window.size - offset};
}

static inline bool is_plausible_type(uint32_t type)
{
    return LIKELY(type && type < TYPE_LIMIT) || perf_type_is_simpleperfs(type);
}

static inline bool is_plausible(const struct perf_record *record)
{
    return is_plausible_type(record->type) && record->size <= UINT16_MAX;
}

bool perf_header_is_plausible(struct bytes window, bool big_endian)
{
    if (window.size < HEADER_SIZE)
        return false;
    struct perf_record record = perf_record_at(window.data, big_endian);
    return is_plausible(&record);
}

/* If the next record's type is garbage, the damage has most likely begun inside this record. The
 * exception is a fill, such as zeros, that starts exactly at the next header. */
static bool may_end_in_damage(const struct perf_record *record, struct bytes next)
{
    uint32_t type = next.size < HEADER_SIZE ? 1 : load_u32(next.data, record->event->big_endian);
    if (is_plausible_type(type) || perf_is_recording(next))
        return false;
    bool is_fill = memcmp(next.data, next.data + 1, HEADER_SIZE - 1) == 0;
    return !is_fill || memcmp(next.data - HEADER_SIZE, next.data, HEADER_SIZE) == 0;
}

/* A stack dump is followed by its size, so a sample whose dump parses has an intact end. */
static enum fit fit_of_sample(const struct perf_record *record, struct bytes next, size_t *used)
{
    struct perf_sample sample;
    if (!perf_sample_parse(record, &sample) ||
        (!sample.stack.size && may_end_in_damage(record, next)))
        return FIT_NONE;
    *used = sample.parsed_size;
    return *used == record->size ? FIT_EXACT : FIT_UNKNOWN;
}

static enum fit fit_of_shape(const struct perf_record *record, struct shape shape, size_t *used)
{
    struct cursor cursor = perf_record_cursor(record);
    bool lacks_prot = record->type == PERF_RECORD_MMAP2 && !perf_mmap2_has_prot(record);
    cursor_skip(&cursor, lacks_prot ? PERF_MMAP2_PROT_AT : shape.fixed);
    if (shape.has_string)
        cursor_string(&cursor);
    if (cursor.failed)
        return FIT_NONE;
    *used = (cursor.offset + 7) / 8 * 8 + perf_trailer_size(&record->event->attr);
    return *used == record->size ? FIT_EXACT : FIT_UNKNOWN;
}

/* *used is what the known fields take. */
static enum fit examine(const struct perf_metadata *metadata, struct bytes window,
                        struct perf_record *record, size_t *used)
{
    if (window.size < HEADER_SIZE)
        return FIT_NONE;
    *record = perf_record_at(window.data, metadata->header.big_endian);
    *used = record->size;
    if (!is_plausible(record) || record->size > window.size - HEADER_SIZE)
        return FIT_NONE;
    if (record->type == PERF_RECORD_FINISHED_ROUND) {
        *used = 0;
        return record->size ? FIT_UNKNOWN : FIT_EXACT;
    }
    if (record->type >= PERF_RECORD_KERNEL_END)
        return FIT_UNKNOWN;
    if (!metadata->header.events.count)
        return FIT_NONE;
    bool has_event = perf_metadata_identify(metadata, record);
    if (record->type == PERF_RECORD_SAMPLE)
        return has_event ? fit_of_sample(record, after(window, HEADER_SIZE + record->size), used)
                         : FIT_NONE;
    struct shape shape = shapes[record->type];
    return shape.is_known ? fit_of_shape(record, shape, used) : FIT_UNKNOWN;
}

static bool is_followed_by_header(const struct perf_metadata *metadata, struct bytes window,
                                  const struct perf_record *record)
{
    struct bytes next = after(window, HEADER_SIZE + record->size);
    return next.size < HEADER_SIZE || perf_header_is_plausible(next, metadata->header.big_endian) ||
           perf_is_recording(next);
}

static bool is_compressed(const struct perf_record *record)
{
    return record->type == PERF_RECORD_COMPRESSED || record->type == PERF_RECORD_COMPRESSED2;
}

/* AUXTRACE, HEADER_TRACING_DATA and simpleperf's records of over 64 KiB are followed by a payload
 * and not by a header. HEADER_ATTR is checked against the size that its attributes state. */
static bool needs_no_next_header(const struct perf_record *record)
{
    return record->type == PERF_RECORD_AUXTRACE ||
           record->type == PERF_RECORD_HEADER_TRACING_DATA ||
           record->type == PERF_RECORD_HEADER_ATTR ||
           (perf_type_is_simpleperfs(record->type) && record->misc);
}

bool perf_verify_record(const struct perf_metadata *metadata, struct bytes window,
                        struct perf_record *record)
{
    size_t used;
    enum fit fit = examine(metadata, window, record, &used);
    if (LIKELY(fit != FIT_UNKNOWN))
        return fit == FIT_EXACT;
    /* A size that damage made larger may happen to end where a later record starts. */
    struct perf_record inside;
    size_t inside_used;
    if (used < record->size &&
        examine(metadata, after(window, HEADER_SIZE + used), &inside, &inside_used) == FIT_EXACT)
        return false;
    return needs_no_next_header(record) || is_followed_by_header(metadata, window, record);
}

static bool is_followed_by_known_type(const struct perf_metadata *metadata, struct bytes window,
                                      const struct perf_record *record)
{
    struct bytes next = after(window, HEADER_SIZE + record->size);
    if (!perf_header_is_plausible(next, metadata->header.big_endian))
        return !next.size;
    uint32_t type = load_u32(next.data, metadata->header.big_endian);
    return type < PERF_RECORD_KERNEL_END || perf_type_is_simpleperfs(type) ||
           (type >= PERF_RECORD_HEADER_ATTR && type < PERF_RECORD_TOOL_END);
}

/* The records that are worth resuming at although their exact size cannot be checked. */
static bool may_have_any_size(const struct perf_metadata *metadata,
                              const struct perf_record *record)
{
    if (record->type == PERF_RECORD_SAMPLE)
        return true;
    bool is_feature =
        record->type == PERF_RECORD_HEADER_FEATURE && metadata->header.mode == PERF_MODE_PIPE;
    return (is_feature || is_compressed(record)) && !record->misc;
}

bool perf_can_resume_at(const struct perf_metadata *metadata, struct bytes window)
{
    struct perf_record record;
    size_t used;
    enum fit fit = examine(metadata, window, &record, &used);
    if (fit == FIT_EXACT)
        return record.type == PERF_RECORD_SAMPLE ||
               is_followed_by_header(metadata, window, &record);
    return fit == FIT_UNKNOWN && may_have_any_size(metadata, &record) &&
           record.size - used <= UNKNOWN_FIELDS_MAX &&
           is_followed_by_known_type(metadata, window, &record) &&
           perf_verify_record(metadata, window, &record);
}
