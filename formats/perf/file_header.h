/* The start of a recording, and in file mode the sections that it points to. */
#pragma once

#include "formats/perf/metadata.h"

/* Sets the byte order, and the mode to file or pipe. */
MUST_USE struct error *perf_read_magic(struct perf_metadata *metadata, struct bytes start);

/* Fails if a file that starts so cannot be read, whatever follows. */
MUST_USE struct error *perf_check_file_header(const struct perf_metadata *metadata,
                                              struct bytes start);

struct perf_file_layout {
    struct range records;    /* Inside the file. */
    uint64_t missing;        /* Bytes of records that the header promises beyond the end. */
    uint64_t next_recording; /* Where another one was appended, or 0. */
    bool unfinished;         /* The header was never completed. */
    bool features_lost;
};

/* Reads the events and the features of a whole file. Fails only if no record could be decoded. */
MUST_USE struct error *perf_read_file_header(struct perf_metadata *metadata, struct bytes file,
                                             struct perf_file_layout *layout);
