/* The copy of tracefs that a recording of tracepoints carries. Only their names are taken. */
#pragma once

#include "formats/perf/metadata.h"

/* Takes what it can from data that is damaged or only a beginning. */
void perf_read_tracing_data(struct perf_metadata *metadata, struct bytes data);
