/* Reads a perf.data recording of any mode, and gives its records in time order.
 *
 * Any thread may call these functions, but one at a time. Other threads may meanwhile read the
 * bodies of records that have not been released, and their events. */
#pragma once

#include "base/reporter.h"
#include "formats/input.h"
#include "formats/perf/header.h"
#include "formats/perf/record.h"

struct perf_reader;

/* Whether an input that starts with these bytes is a recording. */
bool perf_is_recording(struct bytes start);

/* The input, not yet read from, and the reporter must outlive the reader. An error starts with
 * the input's name. */
MUST_USE struct error *perf_reader_open(struct input *input, const struct reporter *reporter,
                                        struct perf_reader **reader);
void perf_reader_close(struct perf_reader *reader);
DEFINE_CLEANUP(struct perf_reader *, perf_reader_close)

const struct perf_header *perf_reader_header(const struct perf_reader *reader);
/* The event that a sample id belongs to, or NULL. */
const struct perf_event *perf_reader_event_by_id(const struct perf_reader *reader, uint64_t id);

/* The next of the kernel's records (types below 64), or false at the end. It does not fail:
 * damage is stepped over and goes into the totals. On reaching the end, it reports damage, losses
 * and skipped trace data, each once.
 *
 * Equal times keep file order. Time may step back, in two cases: a record that perf wrote too
 * late, and a sample with a deferred call chain, which comes when that chain does, joined to it. */
bool perf_reader_next(struct perf_reader *reader, struct perf_record *record);

/* A record's body stays valid until a mark taken after it is released. Without releases, memory
 * grows with the recording. Both calls are cheap enough to make for every record. */
uint64_t perf_reader_mark(const struct perf_reader *reader);
void perf_reader_release(struct perf_reader *reader, uint64_t mark);

struct input_progress perf_reader_progress(const struct perf_reader *reader);

struct perf_damage {
    bool unfinished;    /* perf did not live to complete the header. */
    bool cut_short;     /* The end is missing. */
    bool features_lost; /* Some of the sections after the records could not be read. */
    uint64_t places;    /* How many stretches of records were stepped over. */
    uint64_t offset;    /* Where the first begins. */
    uint64_t bytes;     /* Their size in all, with whatever the header promised beyond the end. */
};

/* Complete once perf_reader_next has returned false. */
struct perf_totals {
    uint64_t samples;
    uint64_t first_sample_time, last_sample_time;
    uint64_t lost;            /* Samples and other records that the kernel dropped, each once. */
    uint64_t throttles;       /* How often the kernel paused sampling. */
    uint64_t trace_bytes;     /* Hardware trace, which is skipped. */
    uint64_t unknown_records; /* Of types that are newer than this reader. */
    struct perf_damage damage;
};

const struct perf_totals *perf_reader_totals(const struct perf_reader *reader);

static inline bool perf_is_damaged(const struct perf_damage *damage)
{
    return damage->unfinished || damage->cut_short || damage->features_lost || damage->places;
}
