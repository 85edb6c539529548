#include "tests/support/perf_reading.h"

static void keep_message(void *context, enum report_level level, const char *text)
{
    struct perf_reading *reading = context;
    reading->warnings += level == REPORT_WARNING;
    reading->notes += level == REPORT_NOTE;
    write_format(&reading->messages, "%s\n", text);
}

void perf_read_bytes(struct perf_reading *reading, struct bytes bytes)
{
    *reading = (struct perf_reading){.reporter = {.message = keep_message, .context = reading}};
    reading->error = input_from_memory("test", bytes, &reading->input);
    if (!reading->error)
        reading->error = perf_reader_open(reading->input, &reading->reporter, &reading->reader);
    if (reading->error)
        return;
    reading->header = perf_reader_header(reading->reader);
    reading->totals = perf_reader_totals(reading->reader);
    for (struct perf_record record; perf_reader_next(reading->reader, &record);) {
        VECTOR_PUSH(&reading->records, record);
        struct perf_sample sample;
        if (record.type == PERF_RECORD_SAMPLE && perf_sample_parse(&record, &sample))
            VECTOR_PUSH(&reading->samples, sample);
    }
}

void perf_reading_free(struct perf_reading *reading)
{
    error_destroy(reading->error);
    perf_reader_close(reading->reader);
    input_close(reading->input);
    VECTOR_FREE(&reading->records);
    VECTOR_FREE(&reading->samples);
    writer_free(&reading->messages);
}
