/* Collects a stream so that it can be read in any order: in memory while it is small, then in an
 * unlinked temporary file. Zeroed is empty. */
#pragma once

#include "base/error.h"
#include "base/writer.h"

#define NO_ADDRESS_SPACE                                                                         \
    "there is not enough address space to map it into memory; raise the limit that `ulimit -v` " \
    "shows"

struct spool {
    struct writer memory;
    bool on_disk;
    int fd;
    uint64_t size;
    void *mapping;
};

MUST_USE struct error *spool_append(struct spool *spool, const void *data, size_t size);
/* Everything that was appended. Nothing more may be. */
MUST_USE struct error *spool_finish(struct spool *spool, struct bytes *all);
void spool_free(struct spool *spool);
