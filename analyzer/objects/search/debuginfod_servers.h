/* The debuginfod servers of a run, and how each fared.
 *
 * libdebuginfod asks all servers at once and returns one errno, which is ENOENT for a 404, a 500
 * and a cancelled request alike. Only its verbose log tells each server's answer, so that is
 * read. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/reporter.h"
#include "base/vector.h"

struct debuginfod_server {
    const char *url;
    const char *policy; /* The "ima:" word in front of it, or "". */
    bool is_down;       /* It is silent or unreachable, and is not asked again. */
    bool was_reported;

    /* For the current file: */
    bool is_asked;       /* It takes part in the current request. */
    bool lacks_file;     /* It answered 404. */
    const char *failure; /* Or NULL. That of a server that is down stays. */
};

struct debuginfod_servers {
    VECTOR(struct debuginfod_server) list;
    struct arena arena;
};

/* How a request that brought no file ended. */
struct failed_request {
    char *log;    /* The library's verbose log, which is taken apart. */
    int number;   /* The errno. */
    long timeout; /* In seconds. */
    bool gave_up; /* Nothing came for that long. */
};

void debuginfod_servers_init(struct debuginfod_servers *servers, const char *urls);
void debuginfod_servers_free(struct debuginfod_servers *servers);

void debuginfod_servers_begin_file(struct debuginfod_servers *servers);
/* The servers that may still have the file, as a value for $DEBUGINFOD_URLS, to be freed. NULL if
 * there are none. */
char *debuginfod_servers_choose(struct debuginfod_servers *servers);
/* Notes the outcome for at least one of the chosen servers. Others may have none, if the library
 * dropped them for a server whose download then broke off. */
void debuginfod_servers_note(struct debuginfod_servers *servers, struct failed_request request);
/* Why there is no file. Warns of each server that failed for the first time. */
MUST_USE struct error *debuginfod_servers_explain(struct debuginfod_servers *servers,
                                                  const struct reporter *reporter,
                                                  const char *task);
