/* Reads a perf.data recording of any mode, and gives its records in time order.
 *
 * Any thread may call these functions, but one at a time. Other threads may meanwhile read the
 * bodies of records that have not been released, and their events. */
#pragma once

#include "base/reporter.h"
#include "formats/input.h"
#include "formats/perf/header.h"
#include "formats/perf/magic.h"
#include "formats/perf/record.h"
#include "formats/perf/totals.h"

struct perf_reader;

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

/* Complete once perf_reader_next has returned false. */
const struct perf_totals *perf_reader_totals(const struct perf_reader *reader);
