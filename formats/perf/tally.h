/* Counts what a recording holds and what it lost, and tells the user of the losses. Zeroed is
 * nothing. */
#pragma once

#include "base/reporter.h"
#include "formats/input.h"
#include "formats/perf/record.h"
#include "formats/perf/totals.h"

struct perf_tally {
    struct perf_totals totals;
    uint64_t lost_in_buffers, lost_in_summary, lost_in_hardware;
    uint64_t scanned_bytes;  /* As stored, damage included. */
    uint64_t next_recording; /* Where another one was appended to this one, or 0. */
    bool lacks_last_block;   /* Of `perf record -z`. */
    char *damaged_file;      /* Where the first damage is, if the recording has several files. */
    char *cause;             /* What a lower layer said about the damage, or NULL. */
};

/* For each of the kernel's records. */
void perf_tally_record(struct perf_tally *tally, const struct perf_record *record);

/* Notes bytes that gave no records. The file is NULL for the input itself. */
void perf_tally_skipped(struct perf_tally *tally, const char *file, uint64_t offset, uint64_t size);
/* Keeps the first cause. */
void perf_tally_cause(struct perf_tally *tally, const char *cause);
/* The error's message, without the input's name if it starts with that. */
const char *perf_cause_of(const struct input *input, const struct error *error);

void perf_tally_report(const struct perf_tally *tally, const char *name,
                       const struct reporter *reporter);
void perf_tally_free(struct perf_tally *tally);
