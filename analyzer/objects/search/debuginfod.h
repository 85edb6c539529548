/* Files from debuginfod servers. The client library brings curl and TLS with it, so it is loaded by
 * the first request. Any thread may make one; they are served one at a time. */
#pragma once

#include "base/error.h"
#include "base/reporter.h"

enum debuginfod_kind {
    DEBUGINFOD_EXECUTABLE,
    DEBUGINFOD_DEBUG_INFO,
    DEBUGINFOD_SOURCE,
};

struct debuginfod_request {
    enum debuginfod_kind kind;
    struct bytes build_id;
    const char *source_path; /* Absolute. Only for DEBUGINFOD_SOURCE. */
    const char *name;        /* For the progress bar and warnings. */
};

/* `urls` is $DEBUGINFOD_URLS. The client library takes its servers from that variable alone, so it
 * is set anew for each request, to leave out servers that cannot be reached. */
struct debuginfod *debuginfod_create(const char *urls, const struct reporter *reporter);
/* Accepts NULL. */
void debuginfod_destroy(struct debuginfod *debuginfod);

/* Gives the path, to be freed, of a copy in the client's cache. The error is ERROR_NOT_FOUND only
 * if every server said that it lacks the file. Each server's first failure is also a warning. */
MUST_USE struct error *debuginfod_fetch(struct debuginfod *debuginfod,
                                        const struct debuginfod_request *request, char **path);
