#include "analyzer/objects/search/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "analyzer/objects/search/debuginfod_cache.h"
#include "analyzer/objects/search/debuginfod_servers.h"
#include "base/library.h"
#include "base/parallel.h"
#include "formats/file.h"

// clang-format off
#define FUNCTIONS(F) \
    F(debuginfod_begin) F(debuginfod_end) F(debuginfod_set_progressfn) \
    F(debuginfod_set_verbose_fd) \
    F(debuginfod_find_executable) F(debuginfod_find_debuginfo) F(debuginfod_find_source)
// clang-format on

enum {
    /* Without $DEBUGINFOD_TIMEOUT. The library's own limit is 90, and it then tries twice more. */
    DEFAULT_TIMEOUT_SECONDS = 20,
    MAX_BUILD_ID_LENGTH = 64, /* The library's limit. */
};

struct transfer {
    const char *task;
    bool is_cache_only; /* Cancel it before anything is sent. */
    long received;
    double last_progress;
    bool gave_up;
};

struct debuginfod {
    const struct reporter *reporter;
    pthread_mutex_t lock;
    struct {
        FUNCTIONS(LIBRARY_MEMBER)
    } library;
    debuginfod_client *client;
    struct error *unavailable; /* Why there is no client. */
    long timeout;              /* Seconds; 0 for no limit. */
    struct debuginfod_servers servers;
    struct transfer transfer;
};

/* For the progress callback, which runs on the thread that made the request. It cannot use
 * debuginfod_get_user_data(), since the pointer to that function is itself in here. */
static _Thread_local struct debuginfod *asking;

struct debuginfod *debuginfod_create(const char *urls, const struct reporter *reporter)
{
    struct debuginfod *debuginfod = NEW(struct debuginfod);
    const char *timeout = getenv(DEBUGINFOD_TIMEOUT_ENV_VAR);
    debuginfod->reporter = reporter;
    debuginfod->timeout = timeout && *timeout ? strtol(timeout, NULL, 10) : DEFAULT_TIMEOUT_SECONDS;
    debuginfod_servers_init(&debuginfod->servers, urls);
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
    debuginfod_servers_free(&debuginfod->servers);
    pthread_mutex_destroy(&debuginfod->lock);
    free(debuginfod);
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Returns nonzero to cancel. */
static int on_progress(debuginfod_client *client __attribute__((unused)), long done, long total)
{
    struct transfer *transfer = &asking->transfer;
    if (transfer->is_cache_only)
        return 1;
    /* Before a download starts there is no total, and `done` counts the library's polls. */
    if (done - transfer->received > (total > 0 ? 0 : 1))
        transfer->last_progress = seconds_now();
    transfer->received = done;
    report_progress(asking->reporter, transfer->task, total > 0 ? done : 0, total > 0 ? total : 0);
    transfer->gave_up |=
        asking->timeout > 0 && seconds_now() - transfer->last_progress >= (double)asking->timeout;
    return transfer->gave_up;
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

/* Returns 0 or an errno. The log goes to `log_fd`, unless that is -1. */
static int call_library(struct debuginfod *debuginfod, const struct debuginfod_request *request,
                        const char *urls, int log_fd, char **path)
{
    debuginfod_client *client = debuginfod->client;
    const uint8_t *id = request->build_id.data;
    int size = (int)request->build_id.size, fd;
    /* The variable exists, so this only replaces a pointer, and other threads may call getenv(). */
    setenv(DEBUGINFOD_URLS_ENV_VAR, urls, true);
    debuginfod->library.debuginfod_set_verbose_fd(client, log_fd);
    asking = debuginfod;
    if (request->kind == DEBUGINFOD_EXECUTABLE)
        fd = debuginfod->library.debuginfod_find_executable(client, id, size, path);
    else if (request->kind == DEBUGINFOD_DEBUG_INFO)
        fd = debuginfod->library.debuginfod_find_debuginfo(client, id, size, path);
    else
        fd = debuginfod->library.debuginfod_find_source(client, id, size, request->source_path,
                                                        path);
    file_close(&fd);
    return fd < 0 ? -fd : 0;
}

static char *read_log(int fd)
{
    off_t size = lseek(fd, 0, SEEK_END);
    char *log = NEW_ARRAY(char, size > 0 ? size + 1 : 1);
    if (size > 0 && pread(fd, log, size, 0) != size)
        *log = '\0';
    return log;
}

/* Returns whether there is a file. */
static bool ask_servers(struct debuginfod *debuginfod, const struct debuginfod_request *request,
                        const char *urls, const char *task, char **path)
{
    CLEANUP(file_close) int log_fd = memfd_create("debuginfod log", MFD_CLOEXEC);
    debuginfod->transfer = (struct transfer){.task = task, .last_progress = seconds_now()};
    int number = log_fd < 0 ? errno : call_library(debuginfod, request, urls, log_fd, path);
    if (!number)
        return true;
    AUTO_FREE char *log = read_log(log_fd);
    debuginfod_servers_note(&debuginfod->servers,
                            (struct failed_request){.log = log,
                                                    .number = number,
                                                    .timeout = debuginfod->timeout,
                                                    .gave_up = debuginfod->transfer.gave_up});
    return false;
}

/* The library only looks into its cache if it is given a server. */
static bool ask_cache(struct debuginfod *debuginfod, const struct debuginfod_request *request,
                      char **path)
{
    debuginfod->transfer = (struct transfer){.is_cache_only = true};
    return call_library(debuginfod, request, "file:///dev/null", -1, path) == 0;
}

static struct error *download(struct debuginfod *debuginfod,
                              const struct debuginfod_request *request, char **path)
{
    AUTO_FREE char *task =
        mem_format("downloading %s%s",
                   request->kind == DEBUGINFOD_DEBUG_INFO ? "debug info for " : "", request->name);
    CLEANUP(debuginfod_marks_free)
    struct debuginfod_marks marks = debuginfod_marks_list(request->build_id);
    debuginfod_servers_begin_file(&debuginfod->servers);
    char *urls = debuginfod_servers_choose(&debuginfod->servers);
    bool found = !urls && ask_cache(debuginfod, request, path);
    while (urls) {
        debuginfod_marks_remove_new(&marks);
        found = ask_servers(debuginfod, request, urls, task, path);
        free(urls);
        urls = found ? NULL : debuginfod_servers_choose(&debuginfod->servers);
    }
    if (found)
        return NULL;
    struct error *error =
        debuginfod_servers_explain(&debuginfod->servers, debuginfod->reporter, task);
    if (error->kind != ERROR_NOT_FOUND)
        debuginfod_marks_remove_new(&marks);
    return error;
}

struct error *debuginfod_fetch(struct debuginfod *debuginfod,
                               const struct debuginfod_request *request, char **path)
{
    if (request->build_id.size > MAX_BUILD_ID_LENGTH)
        return error_create(ERROR_UNSUPPORTED, "the build id is too long to ask for");
    if (!debuginfod->servers.list.count)
        return error_create(ERROR_UNSUPPORTED, "DEBUGINFOD_URLS names no server");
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
    return download(debuginfod, request, path);
}
