#include "analyzer/objects/search/debuginfod_servers.h"

#include <errno.h>

#include "base/text.h"

static bool is_listed(const struct debuginfod_servers *servers, const char *url)
{
    VECTOR_EACH (server, &servers->list)
        if (strcmp(server->url, url) == 0)
            return true;
    return false;
}

/* The log numbers servers without duplicates, so they are dropped here too. */
void debuginfod_servers_init(struct debuginfod_servers *servers, const char *urls)
{
    *servers = (struct debuginfod_servers){0};
    const char *policy = "";
    char *rest = arena_strdup(&servers->arena, urls);
    for (char *word; (word = strsep(&rest, " \t\n"));) {
        if (text_ends_with(word, "/"))
            word[strlen(word) - 1] = '\0';
        if (text_starts_with(word, "ima:"))
            policy = word;
        else if (*word && !is_listed(servers, word))
            VECTOR_PUSH(&servers->list, (struct debuginfod_server){.url = word, .policy = policy});
    }
}

void debuginfod_servers_free(struct debuginfod_servers *servers)
{
    VECTOR_FREE(&servers->list);
    arena_free(&servers->arena);
}

void debuginfod_servers_begin_file(struct debuginfod_servers *servers)
{
    VECTOR_EACH (server, &servers->list) {
        server->lacks_file = false;
        if (!server->is_down)
            server->failure = NULL;
    }
}

static bool has_outcome(const struct debuginfod_server *server)
{
    return server->lacks_file || server->failure;
}

char *debuginfod_servers_choose(struct debuginfod_servers *servers)
{
    CLEANUP(writer_free) struct writer urls = {0};
    VECTOR_EACH (server, &servers->list) {
        server->is_asked = !has_outcome(server);
        if (server->is_asked)
            write_format(&urls, "%s %s ", server->policy, server->url);
    }
    return urls.size ? mem_strdup(writer_text(&urls)) : NULL;
}

/* For a line that starts with the prefix and a server's number. Sets *rest to what follows. */
static struct debuginfod_server *server_in_line(const struct debuginfod_servers *servers,
                                                const char *line, const char *prefix, char **rest)
{
    if (!text_starts_with(line, prefix))
        return NULL;
    unsigned long number = strtoul(line + strlen(prefix), rest, 10);
    *rest += **rest == ' ';
    VECTOR_EACH (server, &servers->list)
        if (server->is_asked && !number--)
            return server;
    return NULL;
}

static void note_silence(struct debuginfod_servers *servers, struct debuginfod_server *server,
                         long timeout, bool was_sending)
{
    server->failure =
        arena_format(&servers->arena, "%s for %ld s (DEBUGINFOD_TIMEOUT)",
                     was_sending ? "the download was stalled or too slow" : "no answer", timeout);
    server->is_down = !was_sending;
}

/* `message` is curl's. */
static void note_message(struct debuginfod_servers *servers, struct debuginfod_server *server,
                         const char *message, long timeout, bool was_sending)
{
    static const char http_error[] = "returned error: ";
    const char *status = strstr(message, http_error);
    long code = status ? strtol(status + strlen(http_error), NULL, 10) : 0;
    server->failure = NULL;
    server->lacks_file = code == 404 || text_starts_with(server->url, "file:");
    if (server->lacks_file)
        return;
    if (code) {
        server->failure =
            arena_format(&servers->arena, "the server answered with HTTP status %ld", code);
    } else if (strstr(message, "too slow") || strcasestr(message, "timed out") ||
               strcasestr(message, "timeout")) {
        note_silence(servers, server, timeout, was_sending);
    } else {
        server->failure = arena_format(&servers->arena, "the request failed: %s", message);
        server->is_down = strstr(message, "Failed to connect") || strstr(message, "resolve");
    }
}

void debuginfod_servers_note(struct debuginfod_servers *servers, struct failed_request request)
{
    struct debuginfod_server *sender = NULL, *server;
    bool was_sent = false;
    for (char *line, *rest; (line = strsep(&request.log, "\n"));) {
        /* When it tries again, the library may name a server as the sender that has sent nothing.
         */
        if (text_starts_with(line, "Retry failed query"))
            break;
        if ((server = server_in_line(servers, line, "committed to url ", &rest))) {
            sender = server;
        } else if ((server = server_in_line(servers, line, "url ", &rest))) {
            /* The same prefix first gives each request's URL, and later its error. */
            bool is_url = text_starts_with(rest, server->url);
            was_sent = true;
            if (!is_url && (!sender || server == sender || strstr(rest, "returned error")))
                note_message(servers, server, rest, request.timeout, server == sender);
        }
    }
    if (sender && request.gave_up)
        note_silence(servers, sender, request.timeout, true);
    if (sender && has_outcome(sender))
        return;
    VECTOR_EACH (other, &servers->list) {
        if (!other->is_asked || has_outcome(other))
            continue;
        if (request.gave_up)
            note_silence(servers, other, request.timeout, false);
        else if (!was_sent && request.number == ENOENT)
            other->lacks_file = true; /* The cache remembers that answer. */
        else
            other->failure =
                arena_format(&servers->arena, "the request failed: %s", strerror(request.number));
    }
}

struct error *debuginfod_servers_explain(struct debuginfod_servers *servers,
                                         const struct reporter *reporter, const char *task)
{
    CLEANUP(writer_free) struct writer failures = {0};
    bool some_lack_it = false;
    VECTOR_EACH (server, &servers->list) {
        some_lack_it |= server->lacks_file;
        if (!server->failure)
            continue;
        if (!server->was_reported)
            report(reporter, REPORT_WARNING, "debuginfod: %s from %s: %s%s", task, server->url,
                   server->failure, server->is_down ? "; that server is not asked again" : "");
        server->was_reported = true;
        if (servers->list.count > 1)
            write_format(&failures, "%s%s: ", failures.size ? "; " : "", server->url);
        write_text(&failures, server->failure);
    }
    if (!failures.size)
        return error_create(ERROR_NOT_FOUND, "no server has it");
    return error_create(ERROR_SYSTEM, "%s%s", writer_text(&failures),
                        some_lack_it ? "; the other servers lack it" : "");
}
