/* The "not found" marks in libdebuginfod's cache.
 *
 * The library leaves an empty file for whatever it failed to download, also after an HTTP error or
 * a cancelled request. For the next ten minutes every client, gdb too, then takes it that no server
 * has the file. The library has no call to avoid or remove such a mark. */
#pragma once

#include "base/hash.h"

/* The marks that one build id had before a request. */
struct debuginfod_marks {
    char *folder;
    struct map known; /* By a hash of name and time. */
};

struct debuginfod_marks debuginfod_marks_list(struct bytes build_id);
/* Removes those that were made since. */
void debuginfod_marks_remove_new(struct debuginfod_marks *marks);
void debuginfod_marks_free(struct debuginfod_marks *marks);
