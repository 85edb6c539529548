/* The descriptions that follow a file's records, and that a pipe sends as records of their own. */
#pragma once

#include "formats/perf/metadata.h"

/* Returns false if it is damaged. What came before the damage is kept. */
bool perf_read_feature(struct perf_metadata *metadata, uint64_t feature, struct bytes section);

/* A list of numbers and names of tracepoints, from perf before 3.12. */
void perf_read_event_types(struct perf_metadata *metadata, struct bytes section);

/* simpleperf lists in a record the ids of counters that it opened after it wrote the header. */
void perf_read_event_ids(struct perf_metadata *metadata, struct cursor body);

/* Takes in any of perf's own records that describes the recording. ERROR_CORRUPT means that this
 * one record is damaged. */
MUST_USE struct error *perf_read_description(struct perf_metadata *metadata,
                                             const struct perf_record *record);
