/* One archive that holds a recording and the files that its analysis used. */
#pragma once

#include "analyzer/objects/store.h"
#include "base/writer.h"
#include "formats/input.h"

struct pack_options {
    unsigned threads;
    const struct reporter *reporter;
};

/* The store's objects are those of this recording alone, which has been analyzed. input_read_all()
 * must have been called on it before that. */
MUST_USE struct error *pack_write(struct writer *out, struct object_store *store,
                                  struct input *recording, const struct pack_options *options);

/* Reads an archive, and gives the recording in it, under the archive's name, and the other files
 * for object_store_use_archive(). An error starts with the input's name. */
MUST_USE struct error *pack_read(struct input *archive, struct input **recording,
                                 struct archive_contents **files);
