/* The reader and every decoder. */
#include "formats/perf/counters.h"
#include "formats/perf/sample.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/perf_variety.h"

enum {
    RECORDS_MAX = 100000 /* A few compressed bytes can stand for millions. */
};

void fuzz_make_seeds(void)
{
    for (unsigned form = 0; form < PERF_FORMS; form++) {
        CLEANUP(perf_builder_free) struct perf_builder perf = perf_form(form);
        perf.killed = form % 3 == 0;
        build_variety(&perf, 2);
        fuzz_add_seed(perf_builder_finish(&perf));
    }
}

static uint64_t touch_words(struct perf_words words)
{
    return words.count ? perf_word(words, 0) + perf_word(words, words.count - 1) : 0;
}

static uint64_t touch_bytes(struct bytes bytes)
{
    return bytes.size ? bytes.data[0] + bytes.data[bytes.size - 1] : 0;
}

/* Each decoder must be safe on any record. */
static uint64_t decode(const struct perf_record *record)
{
    struct perf_sample sample;
    struct perf_mmap mmap;
    struct perf_comm comm;
    struct perf_ksymbol ksymbol;
    perf_sample_parse(record, &sample);
    perf_decode_mmap(record, &mmap);
    perf_decode_comm(record, &comm);
    perf_decode_ksymbol(record, &ksymbol);
    perf_decode_task(record, &(struct perf_task){0});
    perf_decode_switch(record, &(struct perf_switch){0});
    return touch_words(sample.callchain) + touch_words(sample.branches) + touch_words(sample.regs) +
           touch_bytes(sample.stack) + touch_bytes(sample.raw) + strlen(mmap.path) +
           strlen(comm.name) + strlen(ksymbol.name) + strlen(record->event->family);
}

static void read_records(struct perf_reader *reader)
{
    CLEANUP(perf_counters_free) struct perf_counters counters = {0};
    struct perf_record record;
    uint64_t samples = 0;
    for (size_t count = 0; perf_reader_next(reader, &record); count++) {
        if (count == RECORDS_MAX)
            return;
        volatile uint64_t kept __attribute__((unused)) = decode(&record);
        samples += record.type == PERF_RECORD_SAMPLE;
        if (record.type == PERF_RECORD_SAMPLE && perf_event_reads_counters(record.event))
            perf_counters_update(&counters, reader, &record);
        perf_reader_release(reader, perf_reader_mark(reader));
    }
    if (samples != perf_reader_totals(reader)->samples)
        abort();
}

void fuzz_one(struct bytes bytes)
{
    CLEANUP(input_close_cleanup) struct input *input = NULL;
    CLEANUP(perf_reader_close_cleanup) struct perf_reader *reader = NULL;
    CLEANUP(error_destroy_cleanup) struct error *error = input_from_memory("perf", bytes, &input);
    if (!error)
        error = perf_reader_open(input, NULL, &reader);
    if (!error)
        read_records(reader);
}
