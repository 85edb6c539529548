/* Walks the records of one file in file order, a round at a time (see order.h). It takes in
 * descriptions, unpacks `perf record -z`, steps over damage, and notes where the runs of the
 * kernel's records lie. */
#pragma once

#include "formats/decompress.h"
#include "formats/perf/metadata.h"
#include "formats/perf/order.h"
#include "formats/perf/stream.h"
#include "formats/perf/tally.h"

/* What the scanners of one recording share. Zeroed is the start. */
struct perf_scan_state {
    struct perf_metadata metadata;
    struct perf_block_pool pool;
    struct perf_tally tally;
    struct error *refusal; /* A limit was passed. */
};

struct perf_scanner {
    struct perf_scan_state *state;
    struct input *input;
    const char *file;    /* For messages. NULL for the recording's main file. */
    bool end_is_certain; /* A record that runs past the end is then damage, and not a cut. */
    uint64_t round_max;  /* A round ends after so many bytes, with a marker or without. */
    struct perf_stream stream;

    /* The records inside compressed ones. */
    struct perf_stream decompressed;
    struct decompressor *decompressor;
    struct bytes compressed;
    bool decompressing, decompression_failed;

    VECTOR(struct perf_run) runs; /* Of this round. */
    uint64_t round_bytes, last_time, newest, newest_before;
    bool round_is_over, ended;
    uint64_t watermark; /* No record that is still to be added to the order is older. */
};

/* The records lie in a part of all of the input's bytes. */
struct perf_scanner *perf_scanner_over(struct perf_scan_state *state, struct input *input,
                                       struct bytes all, struct range part);
/* The records are read from the input, after the first `skip` bytes. */
struct perf_scanner *perf_scanner_reading(struct perf_scan_state *state, struct input *input,
                                          uint64_t skip);
void perf_scanner_destroy(struct perf_scanner *scanner);

/* Scans about so many more bytes of the round, to spread the work. The result is the same. */
void perf_scanner_work_ahead(struct perf_scanner *scanner, uint64_t bytes);
/* Scans the rest of the round, adds its runs to the order, and moves the watermark. */
void perf_scanner_finish_round(struct perf_scanner *scanner, struct perf_order *order);
