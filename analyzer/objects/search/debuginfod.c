#include "analyzer/objects/search/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "base/library.h"
#include "base/memory.h"
#include "base/parallel.h"

// clang-format off
#define FUNCTIONS(F) \
    F(debuginfod_begin) F(debuginfod_end) F(debuginfod_set_progressfn) \
    F(debuginfod_find_executable) F(debuginfod_find_debuginfo)
// clang-format on

enum {
    /* Without $DEBUGINFOD_TIMEOUT. The library's own limit is 90, and it then tries twice more. */
    DEFAULT_PATIENCE_SECONDS = 20,
    MAX_BUILD_ID_LENGTH = 64,
};

struct debuginfod {
    const struct reporter *reporter;
    pthread_mutex_t lock;
    struct {
        FUNCTIONS(LIBRARY_MEMBER)
    } library;
    debuginfod_client *client;
    struct error *unavailable; /* Why there is no client. */
    struct error *silence;     /* Why the servers are no longer waited for. */
    long patience;             /* Seconds; 0 for no limit. */

    /* The request that is being served. */
    const char *task;
    long received;
    double last_news;
    bool gave_up;
};

/* The callback runs on the thread that made the request. It could only get at data of ours through
 * a function of the library, which it has no way to reach. */
static _Thread_local struct debuginfod *asking;

struct debuginfod *debuginfod_create(const struct reporter *reporter)
{
    struct debuginfod *debuginfod = NEW(struct debuginfod);
    const char *timeout = getenv("DEBUGINFOD_TIMEOUT");
    debuginfod->reporter = reporter;
    debuginfod->patience =
        timeout && *timeout ? strtol(timeout, NULL, 10) : DEFAULT_PATIENCE_SECONDS;
    pthread_mutex_init(&debuginfod->lock, NULL);
    return debuginfod;
}

void debuginfod_destroy(struct debuginfod *debuginfod)
{
    if (!debuginfod)
        return;
    if (debuginfod->client)
        debuginfod->library.debuginfod_end(debuginfod->client);
    error_destroy(debuginfod->unavailable);
    error_destroy(debuginfod->silence);
    pthread_mutex_destroy(&debuginfod->lock);
    free(debuginfod);
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Returns nonzero to give up. */
static int on_progress(debuginfod_client *client __attribute__((unused)), long done, long total)
{
    struct debuginfod *debuginfod = asking;
    if (debuginfod->silence)
        return 1;
    /* Before a download starts there is no total, and `done` counts the library's polls. */
    if (done - debuginfod->received > (total > 0 ? 0 : 1))
        debuginfod->last_news = seconds_now();
    debuginfod->received = done;
    report_progress(debuginfod->reporter, debuginfod->task, total > 0 ? done : 0,
                    total > 0 ? total : 0);
    debuginfod->gave_up |= debuginfod->patience > 0 &&
                           seconds_now() - debuginfod->last_news >= (double)debuginfod->patience;
    return debuginfod->gave_up;
}

static struct error *start_client(struct debuginfod *debuginfod)
{
    static const char *const names[] = {FUNCTIONS(LIBRARY_NAME) NULL};
    TRY(library_load(DEBUGINFOD_SONAME, names, &debuginfod->library));
    debuginfod->client = debuginfod->library.debuginfod_begin();
    if (!debuginfod->client)
        return error_create(ERROR_SYSTEM, "the client library could not start");
    debuginfod->library.debuginfod_set_progressfn(debuginfod->client, on_progress);
    return NULL;
}

static struct error *explain_failure(struct debuginfod *debuginfod, int number)
{
    if (!debuginfod->silence && !debuginfod->gave_up && number == ENOENT)
        return error_create(ERROR_NOT_FOUND, "no server has it");
    if (!debuginfod->silence) {
        bool timed_out = debuginfod->gave_up || number == ETIME;
        struct error *error =
            timed_out ? error_create(ERROR_SYSTEM, "no answer for %ld s (DEBUGINFOD_TIMEOUT)",
                                     debuginfod->patience)
                      : error_from_errno(number, "the request failed");
        report(debuginfod->reporter, REPORT_WARNING, "debuginfod: %s: %s", debuginfod->task,
               error->message);
        if (!timed_out && number != ECONNREFUSED && number != EHOSTUNREACH)
            return error;
        debuginfod->silence = error;
    }
    return error_create(ERROR_SYSTEM, "%s", debuginfod->silence->message);
}

struct error *debuginfod_fetch(struct debuginfod *debuginfod, enum debuginfod_kind kind,
                               struct bytes build_id, const char *name, char **path)
{
    if (build_id.size > MAX_BUILD_ID_LENGTH)
        return error_create(ERROR_UNSUPPORTED, "the build id is too long to ask for");
    SCOPED_LOCK(&debuginfod->lock);
    if (!debuginfod->client && !debuginfod->unavailable) {
        debuginfod->unavailable = start_client(debuginfod);
        if (debuginfod->unavailable)
            report(debuginfod->reporter, REPORT_WARNING,
                   "DEBUGINFOD_URLS is set, but %s; install libdebuginfod",
                   debuginfod->unavailable->message);
    }
    if (debuginfod->unavailable)
        return error_create(ERROR_UNSUPPORTED, "%s", debuginfod->unavailable->message);

    bool wants_binary = kind == DEBUGINFOD_EXECUTABLE;
    AUTO_FREE char *task =
        mem_format("downloading %s%s", wants_binary ? "" : "debug info for ", name);
    debuginfod->task = task;
    debuginfod->received = 0;
    debuginfod->last_news = seconds_now();
    debuginfod->gave_up = false;
    asking = debuginfod;
    __typeof__(debuginfod_find_debuginfo) *find =
        wants_binary ? debuginfod->library.debuginfod_find_executable
                     : debuginfod->library.debuginfod_find_debuginfo;
    int fd = find(debuginfod->client, build_id.data, (int)build_id.size, path);
    if (fd < 0)
        return explain_failure(debuginfod, -fd);
    close(fd);
    return NULL;
}
