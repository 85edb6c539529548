/* Files from debuginfod servers. The client library brings curl and TLS with it, so it is loaded by
 * the first request. Any thread may make one; they are served one at a time. */
#pragma once

#include "base/error.h"
#include "base/reporter.h"

enum debuginfod_kind {
    DEBUGINFOD_EXECUTABLE,
    DEBUGINFOD_DEBUG_INFO,
};

struct debuginfod *debuginfod_create(const struct reporter *reporter);
/* Accepts NULL. */
void debuginfod_destroy(struct debuginfod *debuginfod);

/* Gives the path, to be freed, of a copy in the client's cache. `name` is for the progress bar.
 * After servers have failed to answer once, only that cache is looked in. */
MUST_USE struct error *debuginfod_fetch(struct debuginfod *debuginfod, enum debuginfod_kind kind,
                                        struct bytes build_id, const char *name, char **path);
