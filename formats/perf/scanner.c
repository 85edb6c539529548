#include "formats/perf/scanner.h"

#include "base/writer.h"
#include "formats/perf/features.h"
#include "formats/perf/magic.h"
#include "formats/perf/tracing_data.h"
#include "formats/perf/verify.h"

enum {
    HEADER_SIZE = PERF_RECORD_HEADER_SIZE,
    WINDOW_BITS_MAX = 28, /* perf's highest level takes 27. */
    /* These two bound the memory for a recording that lacks FINISHED_ROUND records. A real round is
     * at most the ring buffers of all CPUs: 512 KiB each by default. */
    ROUND_BYTES_MAX = 256 << 20,
    ROUND_RUNS_MAX = 1 << 20,
    TRACING_DATA_MAX = 16 << 20, /* The formats come first; kallsyms may follow. */
};

static void note_cause(struct perf_scanner *scanner, struct error *error)
{
    const char *cause = perf_cause_of(scanner->input, error);
    perf_tally_cause(&scanner->state->tally, cause);
    if (error->kind == ERROR_UNSUPPORTED && !scanner->state->refusal)
        scanner->state->refusal = error_create(error->kind, "%s", cause);
    error_destroy(error);
}

static void note_damage(struct perf_scanner *scanner, uint64_t offset, uint64_t size)
{
    perf_tally_skipped(&scanner->state->tally, scanner->file, offset, size);
    scanner->state->tally.totals.damage.places++;
}

static void note_cut(struct perf_scanner *scanner, uint64_t offset, uint64_t size)
{
    perf_tally_skipped(&scanner->state->tally, scanner->file, offset, size);
    scanner->state->tally.totals.damage.cut_short = true;
}

static size_t fill_from_input(void *context, uint8_t *buffer, size_t room)
{
    struct perf_scanner *scanner = context;
    size_t count;
    struct error *error = input_read(scanner->input, buffer, room, &count);
    if (error) {
        note_cause(scanner, error);
        scanner->state->tally.totals.damage.cut_short = true;
    }
    return count;
}

/* All compressed records are one stream, in which each byte may depend on any before it. */
static void fail_decompression(struct perf_scanner *scanner)
{
    scanner->decompression_failed = true;
    scanner->compressed = (struct bytes){0};
    perf_tally_cause(&scanner->state->tally, "compressed records cannot be read past damage");
}

static void note_compressed_damage(struct perf_scanner *scanner)
{
    if (!scanner->decompression_failed)
        note_damage(scanner, scanner->stream.offset - scanner->compressed.size,
                    scanner->compressed.size);
    fail_decompression(scanner);
}

static size_t fill_from_compressed(void *context, uint8_t *buffer, size_t room)
{
    struct perf_scanner *scanner = context;
    if (scanner->decompression_failed)
        return 0;
    size_t count;
    struct error *error =
        decompressor_run(scanner->decompressor, &scanner->compressed, buffer, room, &count);
    if (error) {
        if (error->kind == ERROR_UNSUPPORTED)
            note_cause(scanner, TAKE(error));
        error_destroy(error);
        note_compressed_damage(scanner);
    }
    return count;
}

static struct perf_scanner *scanner_create(struct perf_scan_state *state, struct input *input)
{
    struct perf_scanner *scanner = NEW(struct perf_scanner);
    scanner->state = state;
    scanner->input = input;
    scanner->round_max = ROUND_BYTES_MAX;
    scanner->decompressed = perf_stream_from(&state->pool, fill_from_compressed, scanner);
    return scanner;
}

struct perf_scanner *perf_scanner_over(struct perf_scan_state *state, struct input *input,
                                       struct bytes all, struct range part)
{
    struct perf_scanner *scanner = scanner_create(state, input);
    scanner->stream = perf_stream_over(&state->pool, input, all, part);
    return scanner;
}

struct perf_scanner *perf_scanner_reading(struct perf_scan_state *state, struct input *input,
                                          uint64_t skip)
{
    struct perf_scanner *scanner = scanner_create(state, input);
    scanner->stream = perf_stream_from(&state->pool, fill_from_input, scanner);
    perf_stream_skip(&scanner->stream, skip);
    return scanner;
}

void perf_scanner_destroy(struct perf_scanner *scanner)
{
    VECTOR_EACH (run, &scanner->runs)
        perf_block_drop(&scanner->state->pool, run->block);
    VECTOR_FREE(&scanner->runs);
    perf_stream_close(&scanner->decompressed);
    perf_stream_close(&scanner->stream);
    decompressor_destroy(scanner->decompressor);
    free(scanner);
}

static void add_to_runs(struct perf_scanner *scanner, const struct perf_record *record,
                        struct perf_block *block)
{
    struct perf_run *last = scanner->runs.count ? &VECTOR_LAST(&scanner->runs) : NULL;
    if (last && last->block == block && last->end == record->body - HEADER_SIZE &&
        record->time >= scanner->last_time) {
        last->end = record->body + record->size;
    } else {
        block->holders++;
        VECTOR_PUSH(
            &scanner->runs,
            (struct perf_run){.head = *record, .end = record->body + record->size, .block = block});
    }
    scanner->last_time = record->time;
    scanner->newest = max_u64(scanner->newest, record->time);
}

static struct cursor body_of(const struct perf_scanner *scanner, const struct perf_record *record)
{
    return cursor_over((struct bytes){record->body, record->size},
                       scanner->state->metadata.header.big_endian);
}

static void start_decompressing(struct perf_scanner *scanner, const struct perf_record *record)
{
    struct perf_header *header = &scanner->state->metadata.header;
    struct cursor cursor = body_of(scanner, record);
    uint64_t size = record->type == PERF_RECORD_COMPRESSED2 ? cursor_u64(&cursor) : record->size;
    struct bytes packed = cursor_bytes(&cursor, min_u64(size, cursor_left(&cursor)));
    if (!header->compressed)
        header->compressed = true;
    if (scanner->decompression_failed) {
        perf_tally_skipped(&scanner->state->tally, scanner->file, scanner->stream.offset,
                           HEADER_SIZE + record->size);
        return;
    }
    if (!scanner->decompressor)
        scanner->decompressor = decompressor_create(CODEC_ZSTD, WINDOW_BITS_MAX);
    scanner->compressed = packed;
    scanner->decompressing = true;
}

static void take_tracing_data(struct perf_scanner *scanner, uint64_t *left)
{
    CLEANUP(writer_free) struct writer data = {0};
    while (*left && data.size < TRACING_DATA_MAX && perf_stream_look(&scanner->stream, 1).size) {
        size_t step = min_u64(min_u64(*left, TRACING_DATA_MAX), scanner->stream.window.size);
        write_bytes(&data, scanner->stream.window.data, step);
        *left -= perf_stream_skip(&scanner->stream, step);
    }
    perf_read_tracing_data(&scanner->state->metadata,
                           (struct bytes){(const uint8_t *)data.data, data.size});
}

/* Steps over bytes that follow a record and that its size does not count. Returns how many. */
static uint64_t skip_payload(struct perf_scanner *scanner, uint64_t start, uint64_t left)
{
    uint64_t skipped = perf_stream_skip(&scanner->stream, left);
    if (skipped < left)
        (scanner->end_is_certain ? note_damage : note_cut)(scanner, start,
                                                           scanner->stream.offset - start);
    return skipped;
}

static void take_tracing_record(struct perf_scanner *scanner, const struct perf_record *record)
{
    struct cursor cursor = body_of(scanner, record);
    uint64_t left = cursor_u32(&cursor), start = scanner->stream.offset;
    /* perf's record has at most four bytes of padding after the size. simpleperf's holds the
     * data. */
    if (cursor_left(&cursor) > sizeof(uint32_t)) {
        perf_read_tracing_data(&scanner->state->metadata, cursor_bytes(&cursor, left));
    } else if (scanner->decompressing) {
        note_compressed_damage(scanner);
    } else {
        take_tracing_data(scanner, &left);
        skip_payload(scanner, start, left);
    }
}

static void take_hardware_trace(struct perf_scanner *scanner, const struct perf_record *record)
{
    struct cursor cursor = body_of(scanner, record);
    scanner->state->tally.totals.trace_bytes +=
        skip_payload(scanner, scanner->stream.offset, cursor_u64(&cursor));
}

static void take_simpleperf_record(struct perf_scanner *scanner, const struct perf_record *record)
{
    if (record->type == SIMPLEPERF_RECORD_EVENT_ID)
        perf_read_event_ids(&scanner->state->metadata, body_of(scanner, record));
    else if (record->type == SIMPLEPERF_RECORD_TRACING_DATA && !record->misc)
        take_tracing_record(scanner, record);
    else
        scanner->state->tally.totals.unknown_records++;
    if (record->misc && scanner->decompressing)
        note_compressed_damage(scanner);
    else if (record->misc)
        skip_payload(scanner, scanner->stream.offset, (uint64_t)record->misc << 16);
}

static void take_description(struct perf_scanner *scanner, const struct perf_record *record)
{
    struct error *error = perf_read_description(&scanner->state->metadata, record);
    if (!error)
        return;
    uint64_t size = min_u64(HEADER_SIZE + record->size, scanner->stream.offset);
    note_damage(scanner, scanner->stream.offset - size, size);
    note_cause(scanner, error);
}

static void take_other(struct perf_scanner *scanner, const struct perf_record *record)
{
    bool is_outer = !scanner->decompressing;
    switch (record->type) {
    case PERF_RECORD_FINISHED_ROUND:
        scanner->round_is_over = true;
        break;
    case PERF_RECORD_COMPRESSED:
    case PERF_RECORD_COMPRESSED2:
        is_outer ? start_decompressing(scanner, record) : note_compressed_damage(scanner);
        break;
    case PERF_RECORD_AUXTRACE:
        is_outer ? take_hardware_trace(scanner, record) : note_compressed_damage(scanner);
        break;
    case PERF_RECORD_HEADER_TRACING_DATA:
        take_tracing_record(scanner, record);
        break;
    default:
        if (record->type >= PERF_RECORD_HEADER_ATTR && record->type < PERF_RECORD_TOOL_END)
            take_description(scanner, record);
        else if (perf_type_is_simpleperfs(record->type))
            take_simpleperf_record(scanner, record);
        else
            scanner->state->tally.totals.unknown_records++;
    }
}

/* The next record with the header after it, as far as they are there. *size is what it claims. */
static inline struct bytes look_at_record(struct perf_stream *stream, bool big_endian, size_t *size)
{
    struct bytes window = perf_stream_look(stream, HEADER_SIZE);
    *size = window.size < HEADER_SIZE ? HEADER_SIZE : load_u16(window.data + 6, big_endian);
    perf_prefetch_records(window.data, *size, window.size);
    return perf_stream_look(stream, *size + HEADER_SIZE);
}

static inline bool take_record(struct perf_scanner *scanner, struct perf_stream *stream,
                               struct bytes window)
{
    struct perf_scan_state *state = scanner->state;
    struct perf_record record;
    if (UNLIKELY(!perf_verify_record(&state->metadata, window, &record)))
        return false;
    perf_stream_advance(stream, HEADER_SIZE + record.size);
    scanner->round_bytes += HEADER_SIZE + record.size;
    if (UNLIKELY(record.type >= PERF_RECORD_KERNEL_END)) {
        take_other(scanner, &record);
        return true;
    }
    if (UNLIKELY(state->metadata.finalized < state->metadata.header.events.count))
        perf_metadata_finalize(&state->metadata);
    perf_tally_record(&state->tally, &record);
    add_to_runs(scanner, &record, stream->block);
    return true;
}

/* How far to move in the search for a record. A crash can leave gigabytes of zeros, and no record
 * header starts with four zero bytes, so a run of them is passed in one step. */
static size_t step_in_damage(struct bytes window)
{
    size_t zeros = 0, most = min_u64(window.size, PERF_WINDOW_MAX);
    while (zeros + 8 <= most && !load_u64(window.data + zeros, false))
        zeros += 8;
    return zeros ? zeros - 3 : 1;
}

/* Returns whether a record was found before the end. */
static bool find_next_record(struct perf_scanner *scanner)
{
    for (size_t step = 1;;) {
        perf_stream_advance(&scanner->stream, step);
        struct bytes window = perf_stream_look(&scanner->stream, PERF_WINDOW_MAX);
        if (!window.size)
            return false;
        if (perf_can_resume_at(&scanner->state->metadata, window))
            return true;
        step = step_in_damage(window);
    }
}

/* If the file ends inside a compressed record, the complete zstd blocks in it still decompress. */
static bool salvage_compressed(struct perf_scanner *scanner, struct bytes window)
{
    struct perf_record record =
        perf_record_at(window.data, scanner->state->metadata.header.big_endian);
    if (record.type != PERF_RECORD_COMPRESSED && record.type != PERF_RECORD_COMPRESSED2)
        return false;
    record.size = window.size - HEADER_SIZE;
    note_cut(scanner, scanner->stream.offset, 0);
    perf_stream_advance(&scanner->stream, window.size);
    start_decompressing(scanner, &record);
    return true;
}

static void step_over_damage(struct perf_scanner *scanner, struct bytes window, size_t size)
{
    bool has_header = perf_header_is_plausible(window, scanner->state->metadata.header.big_endian);
    bool is_torn =
        !scanner->end_is_certain && size > window.size && (has_header || window.size < HEADER_SIZE);
    if (is_torn && has_header && salvage_compressed(scanner, window))
        return;
    uint64_t start = scanner->stream.offset;
    bool goes_on = find_next_record(scanner);
    uint64_t skipped = scanner->stream.offset - start;
    (is_torn && !goes_on ? note_cut : note_damage)(scanner, start, skipped);
    if (scanner->decompressor && goes_on && skipped > HEADER_SIZE)
        fail_decompression(scanner);
}

static void end_scan(struct perf_scanner *scanner)
{
    struct perf_tally *tally = &scanner->state->tally;
    bool is_torn = scanner->decompressed.window.size && !scanner->decompression_failed;
    /* perf stops without emptying its compressor, so even a whole file may lack the last block. */
    if (is_torn && scanner->end_is_certain && !tally->totals.damage.cut_short)
        tally->lacks_last_block = true;
    else if (is_torn || tally->totals.damage.cut_short)
        note_cut(scanner, scanner->stream.offset, 0);
    scanner->round_is_over = scanner->ended = true;
}

/* The rest is read, so that the writer of a pipe does not fail. */
static void stop_at_next_recording(struct perf_scanner *scanner)
{
    scanner->state->tally.next_recording = scanner->stream.offset;
    perf_stream_skip(&scanner->stream, UINT64_MAX);
}

static inline void scan_outer(struct perf_scanner *scanner, bool big_endian)
{
    size_t size;
    uint64_t start = scanner->stream.offset;
    struct bytes window = look_at_record(&scanner->stream, big_endian, &size);
    if (UNLIKELY(!window.size))
        end_scan(scanner);
    else if (!take_record(scanner, &scanner->stream, window))
        perf_is_recording(window) ? stop_at_next_recording(scanner)
                                  : step_over_damage(scanner, window, size);
    scanner->state->tally.scanned_bytes += scanner->stream.offset - start;
}

/* A record may go on in the next compressed record. */
static void scan_decompressed(struct perf_scanner *scanner, bool big_endian)
{
    size_t size;
    struct bytes window = look_at_record(&scanner->decompressed, big_endian, &size);
    if (window.size < size) {
        scanner->decompressing = false;
    } else if (!take_record(scanner, &scanner->decompressed, window)) {
        note_compressed_damage(scanner);
        perf_stream_close(&scanner->decompressed);
        scanner->decompressing = false;
    }
}

void perf_scanner_work_ahead(struct perf_scanner *scanner, uint64_t bytes)
{
    bool big_endian = scanner->state->metadata.header.big_endian;
    uint64_t goal = add_saturating(scanner->round_bytes, bytes);
    while (!scanner->round_is_over && scanner->round_bytes < goal) {
        if (scanner->decompressing)
            scan_decompressed(scanner, big_endian);
        else
            scan_outer(scanner, big_endian);
        if (scanner->round_bytes >= scanner->round_max || scanner->runs.count >= ROUND_RUNS_MAX)
            scanner->round_is_over = true;
    }
}

void perf_scanner_finish_round(struct perf_scanner *scanner, struct perf_order *order)
{
    perf_scanner_work_ahead(scanner, UINT64_MAX);
    VECTOR_EACH (run, &scanner->runs)
        perf_order_add(order, *run);
    scanner->runs.count = 0;
    scanner->round_bytes = 0;
    scanner->round_is_over = scanner->ended;
    scanner->watermark =
        scanner->ended ? UINT64_MAX : min_u64(scanner->newest_before, UINT64_MAX - 1);
    scanner->newest_before = scanner->newest;
    if (scanner->ended) {
        perf_stream_close(&scanner->decompressed);
        perf_stream_close(&scanner->stream);
    }
}
