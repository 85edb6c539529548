/* The front of the pipeline: reads records, keeps the machine up to date, and gives out the chosen
 * samples in batches. One thread at a time may use it. */
#pragma once

#include "analyzer/events/event_choice.h"
#include "analyzer/process/machine.h"
#include "analyzer/timeline.h"
#include "base/critical_path.h"
#include "formats/perf/counters.h"

/* Set the first four members and zero the rest. */
struct feeder {
    struct perf_reader *reader;
    struct machine *machine;
    struct event_choice *choice;
    const struct reporter *reporter;

    struct perf_counters counters;
    struct timeline timeline;
};

/* Zeroed is empty. */
struct sample_batch {
    path_length path; /* When it was filled. */
    VECTOR(struct sample) samples;
    uint64_t mark;
};

/* Fills an empty batch, perhaps with nothing. False if no other follows it. */
bool feeder_fill(struct feeder *feeder, struct sample_batch *batch);
/* Empties a batch and gives up its records. Batches come back in the order they were filled. */
void feeder_take_back(struct feeder *feeder, struct sample_batch *batch);
void feeder_free(struct feeder *feeder);
