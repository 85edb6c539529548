/* Reads a whole recording for a test. Nothing is released, so every record stays valid. */
#pragma once

#include "base/writer.h"
#include "formats/perf/reader.h"
#include "formats/perf/sample.h"

struct perf_reading {
    struct error *error; /* From opening. The rest is then empty. */
    struct input *input;
    struct perf_reader *reader;
    const struct perf_header *header;
    const struct perf_totals *totals;
    VECTOR(struct perf_record) records;
    VECTOR(struct perf_sample) samples;

    struct reporter reporter;
    size_t warnings, notes;
    struct writer messages; /* A line for each. */
};

/* The input is called "test". */
void perf_read_bytes(struct perf_reading *reading, struct bytes bytes);
void perf_reading_free(struct perf_reading *reading);

#define READING(name, bytes)                             \
    CLEANUP(perf_reading_free) struct perf_reading name; \
    perf_read_bytes(&name, bytes)
