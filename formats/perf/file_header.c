#include "formats/perf/file_header.h"

#include <inttypes.h>

#include "formats/perf/features.h"
#include "formats/perf/magic.h"

enum {
    SECTION_SIZE = 16,
    HEADER_SIZE_WITHOUT_FEATURES = 72,
    MAX_PADDING = 64 << 10, /* The largest page, which some writers round up to. */
    FEATURE_WORDS = PERF_FEATURE_BITS / 64,
};

struct section {
    uint64_t offset, size;
};

static struct error *header_is_cut(struct bytes file)
{
    return error_create(ERROR_CORRUPT,
                        "the recording is cut short at byte %zu, inside its header; copy it again",
                        file.size);
}

struct error *perf_read_magic(struct perf_metadata *metadata, struct bytes start)
{
    if (!perf_is_recording(start))
        return error_create(ERROR_UNSUPPORTED, "this is not a perf.data recording");
    if (start.size < PERF_PIPE_HEADER_SIZE)
        return header_is_cut(start);
    /* The old magic is the same in both byte orders, but the header's size is a small number. */
    bool big_endian = perf_has_magic(start, PERF_MAGIC)
                          ? load_u64(start.data, true) == PERF_MAGIC
                          : load_u64(start.data + 8, true) < load_u64(start.data + 8, false);
    metadata->header.big_endian = big_endian;
    bool is_pipe = load_u64(start.data + 8, big_endian) == PERF_PIPE_HEADER_SIZE;
    metadata->header.mode = is_pipe ? PERF_MODE_PIPE : PERF_MODE_FILE;
    return NULL;
}

static struct section take_section(struct cursor *cursor)
{
    uint64_t offset = cursor_u64(cursor);
    return (struct section){offset, cursor_u64(cursor)};
}

static struct bytes section_bytes(struct bytes file, struct section section)
{
    return bytes_slice(file, section.offset, section.size);
}

static struct error *read_events(struct perf_metadata *metadata, struct bytes file,
                                 struct section table, uint64_t stride)
{
    if (!section_bytes(file, table).data)
        return error_create(ERROR_CORRUPT,
                            "the recording is cut short or damaged: it ends at byte %zu, before "
                            "the end of its list of events",
                            file.size);
    struct cursor entries = cursor_over(section_bytes(file, table), metadata->header.big_endian);
    while (cursor_left(&entries) >= stride) {
        struct bytes attr = cursor_bytes(&entries, stride - SECTION_SIZE);
        TRY(perf_metadata_add_event(metadata, attr, section_bytes(file, take_section(&entries))));
    }
    return NULL;
}

static bool has_feature(const uint64_t *bits, unsigned feature)
{
    return bits[feature / 64] >> feature % 64 & 1;
}

/* The bitmap is an array of longs, so in a big-endian file the word size matters. It is not
 * recorded, but only one reading puts the oldest features, which every perf writes, first. */
static void take_feature_bits(struct cursor *cursor, uint64_t bits[FEATURE_WORDS])
{
    for (size_t i = 0; i < FEATURE_WORDS; i++)
        bits[i] = cursor_u64(cursor);
    if (!cursor->big_endian || perf_count_bits((uint32_t)bits[0]) >= perf_count_bits(bits[0] >> 32))
        return;
    for (size_t i = 0; i < FEATURE_WORDS; i++)
        bits[i] = bits[i] << 32 | bits[i] >> 32;
}

/* The table is at *end, which moves to the end of the last section. Returns whether all could be
 * read. */
static bool read_features(struct perf_metadata *metadata, struct bytes file, const uint64_t *bits,
                          uint64_t *end)
{
    struct cursor table = cursor_over(file, metadata->header.big_endian);
    cursor_seek(&table, *end);
    bool whole = true;
    for (unsigned feature = 0; feature < PERF_FEATURE_BITS; feature++) {
        if (!has_feature(bits, feature))
            continue;
        struct section section = take_section(&table);
        struct bytes bytes = section_bytes(file, section);
        whole &= !table.failed && bytes.data && (section.offset || !section.size) &&
                 perf_read_feature(metadata, feature, bytes);
        *end = max_u64(max_u64(*end, table.offset), add_saturating(section.offset, section.size));
    }
    return whole;
}

/* The table starts with an offset into the file, or a little beyond if that is cut short. */
static bool may_be_feature_table(struct bytes file, uint64_t at, bool big_endian)
{
    struct cursor table = cursor_over(file, big_endian);
    cursor_seek(&table, at);
    uint64_t first = cursor_u64(&table);
    return table.failed || (first && first <= file.size + PERF_FEATURE_BITS * SECTION_SIZE);
}

/* Where something other than padding follows the end of the recording. Else 0. */
static uint64_t find_appended(struct bytes file, uint64_t end)
{
    for (uint64_t at = end; at < file.size && at - end <= MAX_PADDING; at++) {
        if (file.data[at])
            return at;
    }
    return 0;
}

struct file_header {
    uint64_t attr_stride;
    struct section attrs, data, event_types;
    uint64_t feature_bits[FEATURE_WORDS];
};

static struct error *parse_header(struct bytes start, bool big_endian, struct file_header *header)
{
    struct cursor cursor = cursor_over(start, big_endian);
    cursor_skip(&cursor, 8);
    uint64_t header_size = cursor_u64(&cursor);
    *header = (struct file_header){.attr_stride = cursor_u64(&cursor)};
    header->attrs = take_section(&cursor);
    header->data = take_section(&cursor);
    header->event_types = take_section(&cursor);
    if (header_size != HEADER_SIZE_WITHOUT_FEATURES)
        take_feature_bits(&cursor, header->feature_bits);
    if (cursor.failed)
        return header_is_cut(start);
    if (header->attr_stride < PERF_ATTR_SIZE_MIN + SECTION_SIZE ||
        header->attrs.size < header->attr_stride)
        return error_create(ERROR_CORRUPT,
                            "the header is damaged or was never written: it lists no events");
    if (header->data.offset < cursor.offset)
        return error_create(ERROR_CORRUPT,
                            "the header is damaged: it puts the records at byte %" PRIu64,
                            header->data.offset);
    return NULL;
}

struct error *perf_check_file_header(const struct perf_metadata *metadata, struct bytes start)
{
    return parse_header(start, metadata->header.big_endian, &(struct file_header){0});
}

struct error *perf_read_file_header(struct perf_metadata *metadata, struct bytes file,
                                    struct perf_file_layout *layout)
{
    bool big_endian = metadata->header.big_endian;
    struct file_header header;
    TRY(parse_header(file, big_endian, &header));
    struct section data = header.data;
    const uint64_t *bits = header.feature_bits;
    TRY(read_events(metadata, file, header.attrs, header.attr_stride));
    perf_read_event_types(metadata, section_bytes(file, header.event_types));

    uint64_t end = add_saturating(data.offset, data.size);
    *layout = (struct perf_file_layout){
        .records = {min_u64(data.offset, file.size), min_u64(end, file.size)},
        .missing = end > file.size ? min_u64(end - file.size, data.size) : 0,
    };
    /* The size is 0 until perf finishes, and a damaged one may end among the records. */
    bool has_features = bits[0] || bits[1] || bits[2] || bits[3];
    if ((has_features || !data.size) && !may_be_feature_table(file, end, big_endian)) {
        layout->records.end = file.size;
        layout->features_lost = true;
    } else {
        layout->features_lost = !read_features(metadata, file, bits, &end);
        layout->next_recording = layout->features_lost ? 0 : find_appended(file, end);
    }
    layout->unfinished = !data.size && layout->features_lost;
    return NULL;
}
