/* The scanners run ahead and find runs of records, and the order merges those. So each record is
 * decoded twice, and in between takes no memory but its own bytes; none, if they are mapped. */
#include "formats/perf/reader.h"

#include "base/path.h"
#include "formats/perf/deferred.h"
#include "formats/perf/directory.h"
#include "formats/perf/file_header.h"
#include "formats/perf/scanner.h"

enum {
    /* Scanning keeps step with handing out, so that no call takes as long as a round. */
    WORK_AHEAD_BYTES = 64 << 10,
    /* One CPU's records are out of order only where an interrupt wrote inside another record. */
    ONE_CPU_ROUND_BYTES = 256 << 10,
};

struct perf_reader {
    struct input *input;
    const struct reporter *reporter;
    struct perf_scan_state state;
    struct perf_data_files files;
    struct perf_file_layout layout;

    VECTOR(struct perf_scanner *) scanners;
    struct perf_scanner *slowest; /* The one with the earliest watermark. */
    struct perf_order order;
    struct perf_deferred deferred;
    uint64_t handed_out, bytes_since_scan;
    uint64_t whole_bytes; /* Of records, if all inputs are mapped. */
    bool ended;
};

static struct perf_scanner *add_whole(struct perf_reader *reader, struct input *input,
                                      struct bytes all, struct range part)
{
    VECTOR_PUSH(&reader->scanners, perf_scanner_over(&reader->state, input, all, part));
    reader->whole_bytes += part.end - part.start;
    return VECTOR_LAST(&reader->scanners);
}

/* The input is records from `start` to its end. */
static struct error *add_stream(struct perf_reader *reader, struct input *input, uint64_t start)
{
    if (!input_is_whole(input)) {
        VECTOR_PUSH(&reader->scanners, perf_scanner_reading(&reader->state, input, start));
        return NULL;
    }
    struct bytes all;
    TRY(input_read_all(input, &all));
    add_whole(reader, input, all, (struct range){start, all.size});
    return NULL;
}

/* The data.N files of `perf record --threads` have no FINISHED_ROUND records. A file that holds a
 * single CPU's buffer is nearly in order. Otherwise a round is at most all of the file's buffers.
 */
static uint64_t round_size_of_data_file(const struct perf_reader *reader, uint64_t otherwise)
{
    const struct perf_metadata *metadata = &reader->state.metadata;
    uint64_t cpus = metadata->header.cpus, files = reader->files.inputs.count;
    if (cpus && files >= cpus)
        return ONE_CPU_ROUND_BYTES;
    if (cpus && metadata->buffer_size)
        return min_u64((cpus - files + 1) * metadata->buffer_size, otherwise);
    return otherwise;
}

static struct error *add_data_files(struct perf_reader *reader)
{
    struct perf_metadata *metadata = &reader->state.metadata;
    TRY(perf_data_files_open(&reader->files, reader->input));
    if (!reader->files.inputs.count && metadata->has_data_files)
        return error_create(ERROR_NOT_FOUND, "this is only the header that `perf record --threads` "
                                             "wrote; name the directory with its data.N files");
    if (reader->files.inputs.count)
        metadata->header.mode = PERF_MODE_DIRECTORY;
    if (reader->files.first_missing) {
        perf_tally_skipped(&reader->state.tally, reader->files.first_missing, 0, 0);
        perf_tally_cause(&reader->state.tally, "that file is missing");
        reader->state.tally.totals.damage.places++;
    }
    VECTOR_EACH (input, &reader->files.inputs) {
        TRY(add_stream(reader, *input, 0));
        struct perf_scanner *scanner = VECTOR_LAST(&reader->scanners);
        scanner->file = input_name(*input);
        scanner->round_max = round_size_of_data_file(reader, scanner->round_max);
    }
    return NULL;
}

/* Damaged whole-file compression costs only what follows it. */
static struct error *open_file(struct perf_reader *reader, struct bytes all,
                               const struct error *failure)
{
    struct perf_file_layout *layout = &reader->layout;
    struct perf_tally *tally = &reader->state.tally;
    TRY(perf_read_file_header(&reader->state.metadata, all, layout));
    tally->next_recording = layout->next_recording;
    input_evict(reader->input, all);
    struct perf_scanner *scanner = add_whole(reader, reader->input, all, layout->records);
    scanner->end_is_certain = !layout->unfinished && !layout->missing;
    if (failure) {
        perf_tally_cause(tally, perf_cause_of(reader->input, failure));
        layout->features_lost = true;
    }
    /* Only a feature says that there are data.N files, and perf writes the features last. */
    const char *path = input_path(reader->input);
    bool may_be_in_directory = (layout->unfinished || layout->features_lost) && path &&
                               strcmp(path_base_name(path), "data") == 0;
    if (input_is_directory(reader->input) || reader->state.metadata.has_data_files ||
        may_be_in_directory)
        TRY(add_data_files(reader));
    return NULL;
}

static struct error *open_sources(struct perf_reader *reader)
{
    struct input *input = reader->input;
    const char *name = input_name(input);
    TRY(error_prefix(perf_read_magic(&reader->state.metadata, input_peek(input)), "%s", name));
    if (reader->state.metadata.header.mode == PERF_MODE_PIPE)
        return add_stream(reader, input, PERF_PIPE_HEADER_SIZE);
    /* Before the whole input is unpacked or copied. */
    TRY(error_prefix(perf_check_file_header(&reader->state.metadata, input_peek(input)), "%s",
                     name));
    struct bytes all;
    CLEANUP(error_destroy_cleanup) struct error *failure = input_read_all(input, &all);
    if (failure && failure->kind != ERROR_CORRUPT)
        return TAKE(failure);
    return error_prefix(open_file(reader, all, failure), "%s", name);
}

static void finish_round(struct perf_reader *reader)
{
    perf_scanner_finish_round(reader->slowest, &reader->order);
    reader->slowest = reader->scanners.items[0];
    VECTOR_EACH (scanner, &reader->scanners) {
        if ((*scanner)->watermark < reader->slowest->watermark)
            reader->slowest = *scanner;
    }
}

/* A pipe's descriptions all come before the first of the kernel's records. */
static struct error *scan_start(struct perf_reader *reader)
{
    struct perf_scan_state *state = &reader->state;
    VECTOR_EACH (event, &state->metadata.header.events)
        state->pool.holds_dumps |= perf_event_call_graph(*event) == PERF_CALL_GRAPH_DWARF;
    reader->slowest = reader->scanners.items[0];
    do
        finish_round(reader);
    while (reader->slowest->watermark == 0 && !state->tally.totals.samples && !state->refusal);
    TRY(TAKE(state->refusal));
    if (!state->metadata.header.events.count)
        return error_create(ERROR_CORRUPT, "the recording is cut short or damaged before its list "
                                           "of events; did perf fail to start?");
    perf_metadata_finalize(&state->metadata);
    return NULL;
}

struct error *perf_reader_open(struct input *input, const struct reporter *reporter,
                               struct perf_reader **reader)
{
    CLEANUP(perf_reader_close_cleanup) struct perf_reader *opened = NEW(struct perf_reader);
    opened->input = input;
    opened->reporter = reporter;
    TRY(open_sources(opened));
    TRY(error_prefix(scan_start(opened), "%s", input_name(input)));
    *reader = TAKE(opened);
    return NULL;
}

void perf_reader_close(struct perf_reader *reader)
{
    if (!reader)
        return;
    struct perf_scan_state *state = &reader->state;
    VECTOR_EACH (run, &reader->order.heap)
        perf_block_drop(&state->pool, run->block);
    perf_order_free(&reader->order);
    VECTOR_EACH (scanner, &reader->scanners)
        perf_scanner_destroy(*scanner);
    VECTOR_FREE(&reader->scanners);
    perf_deferred_free(&reader->deferred, &state->pool);
    perf_block_pool_free(&state->pool);
    perf_data_files_close(&reader->files);
    perf_metadata_free(&state->metadata);
    perf_tally_free(&state->tally);
    error_destroy(state->refusal);
    free(reader);
}

/* The scanner has checked the run, but a mapped file can be overwritten since. */
static bool advance_run(const struct perf_metadata *metadata, struct perf_run *run)
{
    const uint8_t *at = run->head.body + run->head.size;
    if (run->end - at < PERF_RECORD_HEADER_SIZE)
        return false;
    run->head = perf_record_at(at, metadata->header.big_endian);
    if (run->head.size > (size_t)(run->end - run->head.body))
        return false;
    perf_prefetch_records(at, PERF_RECORD_HEADER_SIZE + run->head.size, run->end - at);
    perf_metadata_identify(metadata, &run->head);
    return true;
}

/* Returns false if the record is held back. */
static bool take_first(struct perf_reader *reader, struct perf_run *run, struct perf_record *record)
{
    struct perf_scan_state *state = &reader->state;
    *record = run->head;
    reader->bytes_since_scan += PERF_RECORD_HEADER_SIZE + record->size;
    bool held = perf_deferred_take(&reader->deferred, &state->pool, record);
    reader->handed_out += !held;
    perf_block_use(&state->pool, run->block, reader->handed_out);
    if (advance_run(&state->metadata, run)) {
        perf_order_update(&reader->order);
    } else {
        perf_block_drop(&state->pool, run->block);
        perf_order_remove(&reader->order);
    }
    if (UNLIKELY(perf_is_off_cpu_summary(record)))
        record->time = state->tally.totals.last_sample_time;
    return !held;
}

static void take_deferred(struct perf_reader *reader, struct perf_record *record)
{
    struct perf_block_pool *pool = &reader->state.pool;
    struct perf_kept_record kept = perf_deferred_next(&reader->deferred, pool);
    *record = kept.record;
    perf_block_use(pool, kept.block, ++reader->handed_out);
    perf_block_drop(pool, kept.block);
}

static void end_reading(struct perf_reader *reader)
{
    struct perf_tally *tally = &reader->state.tally;
    struct perf_damage *damage = &tally->totals.damage;
    const struct perf_file_layout *layout = &reader->layout;
    damage->unfinished = layout->unfinished;
    damage->features_lost = layout->features_lost;
    damage->cut_short |= layout->missing > 0;
    if (layout->missing || layout->features_lost)
        perf_tally_skipped(tally, NULL, layout->records.end, layout->missing);
    tally->scanned_bytes = add_saturating(tally->scanned_bytes, layout->missing);
    perf_metadata_finalize(&reader->state.metadata);
    perf_tally_report(tally, input_name(reader->input), reader->reporter);
    if (reader->state.metadata.header.counts_only && !tally->totals.samples)
        report(reader->reporter, REPORT_NOTE,
               "%s: `perf stat record` keeps only counts; `perf record` takes samples",
               input_name(reader->input));
    reader->ended = true;
}

bool perf_reader_next(struct perf_reader *reader, struct perf_record *record)
{
    if (reader->bytes_since_scan >= WORK_AHEAD_BYTES) {
        perf_scanner_work_ahead(reader->slowest, reader->bytes_since_scan);
        reader->bytes_since_scan = 0;
    }
    while (!reader->ended) {
        if (UNLIKELY(perf_deferred_is_ready(&reader->deferred))) {
            take_deferred(reader, record);
            return true;
        }
        uint64_t watermark = reader->slowest->watermark;
        struct perf_run *run = perf_order_first(&reader->order, watermark);
        if (run && take_first(reader, run, record))
            return true;
        if (run)
            continue;
        if (watermark != UINT64_MAX)
            finish_round(reader);
        else if (!perf_deferred_flush(&reader->deferred, &reader->state.pool))
            end_reading(reader);
    }
    return false;
}

uint64_t perf_reader_mark(const struct perf_reader *reader)
{
    return reader->handed_out;
}

void perf_reader_release(struct perf_reader *reader, uint64_t mark)
{
    perf_block_pool_release(&reader->state.pool, mark);
}

const struct perf_header *perf_reader_header(const struct perf_reader *reader)
{
    return &reader->state.metadata.header;
}

const struct perf_event *perf_reader_event_by_id(const struct perf_reader *reader, uint64_t id)
{
    return perf_metadata_event(&reader->state.metadata, id);
}

struct input_progress perf_reader_progress(const struct perf_reader *reader)
{
    if (!reader->whole_bytes)
        return input_progress(reader->input);
    return (struct input_progress){min_u64(reader->state.tally.scanned_bytes, reader->whole_bytes),
                                   reader->whole_bytes};
}

const struct perf_totals *perf_reader_totals(const struct perf_reader *reader)
{
    return &reader->state.tally.totals;
}
