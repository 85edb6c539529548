#include "tools/reflame/console.h"

#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/writer.h"
#include "tools/reflame/fatal.h"

enum {
    USUAL_COLUMNS = 80,
    BAR_CELLS = 24,
    FIRST_BAR_MS = 500, /* Shorter runs show no bar at all. */
    REDRAW_MS = 100,    /* Looks smooth, and is light on a remote terminal. */
};

#define YELLOW "\033[1;33m"
#define PLAIN "\033[0m"

struct console {
    struct reporter reporter;
    bool verbose;
    pthread_mutex_t lock;
    uint64_t next_draw_ms;
    unsigned draws;
    bool bar_shown;
};

static bool terminal_is_dumb(void)
{
    const char *name = getenv("TERM");
    return name && strcmp(name, "dumb") == 0;
}

unsigned terminal_columns(int fd)
{
    struct winsize size;
    if (ioctl(fd, TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : USUAL_COLUMNS;
}

bool terminal_has_colour(int fd)
{
    const char *no_colour = getenv("NO_COLOR");
    return isatty(fd) && !(no_colour && *no_colour) && !terminal_is_dumb();
}

static uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* In one write, so that the lines of parallel runs do not mix. */
static void send_text(struct writer *text)
{
    fatal_write(writer_text(text));
    writer_free(text);
}

static void print_line(const char *label, const char *message)
{
    struct writer line = {0};
    write_text(&line, "reflame: ");
    if (label)
        write_format(&line,
                     terminal_has_colour(STDERR_FILENO) ? YELLOW "%s:" PLAIN " " : "%s: ", label);
    write_safe_text(&line, message);
    write_char(&line, '\n');
    send_text(&line);
}

void print_error(const struct error *error)
{
    print_line(NULL, error->message);
}

static void set_bar_shown(struct console *console, bool shown)
{
    if (console->bar_shown && !shown)
        fatal_write(ERASE_LINE);
    console->bar_shown = shown;
    fatal_erases_line(shown);
}

static void show_message(void *context, enum report_level level, const char *text)
{
    struct console *console = context;
    if (level == REPORT_DETAIL && !console->verbose)
        return;
    SCOPED_LOCK(&console->lock);
    set_bar_shown(console, false);
    print_line(level == REPORT_WARNING ? "warning" : NULL, text);
}

/* With no total, a mark moves along the bar. */
static void write_bar(struct writer *line, uint64_t done, uint64_t total, unsigned draws)
{
    double share = total ? (double)min_u64(done, total) / (double)total : 0;
    write_char(line, '[');
    for (unsigned cell = 0; cell < BAR_CELLS; cell++) {
        bool filled = total ? cell < (unsigned)(share * BAR_CELLS) : cell == draws % BAR_CELLS;
        write_char(line, filled ? '#' : '.');
    }
    write_text(line, "] ");
    if (total)
        write_format(line, "%3u%% ", (unsigned)(share * 100));
}

static bool in_background(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

static void show_progress(void *context, const char *task, uint64_t done, uint64_t total)
{
    struct console *console = context;
    SCOPED_LOCK(&console->lock);
    uint64_t now = now_ms();
    if (now < console->next_draw_ms)
        return;
    console->next_draw_ms = now + REDRAW_MS;
    if (in_background())
        return;

    /* A line that wrapped could not be erased, so it is cut, and kept to ASCII. */
    struct writer line = {0};
    write_text(&line, ERASE_LINE);
    size_t limit = line.size + terminal_columns(STDERR_FILENO) - 1;
    write_bar(&line, done, total, console->draws++);
    for (; *task; task++)
        write_char(&line, *task >= ' ' && *task <= '~' ? *task : '?');
    line.size = min_u64(line.size, limit);
    set_bar_shown(console, true);
    send_text(&line);
}

struct console *console_create(bool quiet, bool verbose)
{
    struct console *console = NEW(struct console);
    bool has_bar = isatty(STDERR_FILENO) && !terminal_is_dumb();
    if (!quiet)
        console->reporter = (struct reporter){.message = show_message,
                                              .progress = has_bar ? show_progress : NULL,
                                              .context = console};
    console->verbose = verbose;
    console->next_draw_ms = now_ms() + FIRST_BAR_MS;
    pthread_mutex_init(&console->lock, NULL);
    return console;
}

void console_destroy(struct console *console)
{
    console_clear_progress(console);
    pthread_mutex_destroy(&console->lock);
    free(console);
}

const struct reporter *console_reporter(const struct console *console)
{
    return &console->reporter;
}

void console_clear_progress(struct console *console)
{
    if (!console)
        return;
    SCOPED_LOCK(&console->lock);
    set_bar_shown(console, false);
}
