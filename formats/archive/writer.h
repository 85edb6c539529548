/* Writing a tar archive, compressed with zstd. The same members give the same bytes. */
#pragma once

#include "base/error.h"
#include "base/writer.h"

struct archive_writer;

MUST_USE struct error *archive_writer_create(struct writer *out, unsigned threads,
                                             struct archive_writer **writer);
/* Accepts NULL. */
void archive_writer_destroy(struct archive_writer *writer);
DEFINE_CLEANUP(struct archive_writer *, archive_writer_destroy)

/* Starts a file, whose `size` bytes are then appended in any pieces. */
MUST_USE struct error *archive_writer_begin(struct archive_writer *writer, const char *name,
                                            uint64_t size);
MUST_USE struct error *archive_writer_append(struct archive_writer *writer, struct bytes piece);
/* Adds another name for an earlier file. */
MUST_USE struct error *archive_writer_link(struct archive_writer *writer, const char *name,
                                           const char *earlier);
MUST_USE struct error *archive_writer_finish(struct archive_writer *writer);
