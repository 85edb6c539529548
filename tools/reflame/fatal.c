#include "tools/reflame/fatal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "tools/reflame/command.h"

static _Atomic(const char *) temporary_file;
static atomic_bool line_to_erase;
static atomic_flag ending = ATOMIC_FLAG_INIT;

void fatal_write(const char *text)
{
    for (size_t left = strlen(text); left;) {
        ssize_t written = write(STDERR_FILENO, text, left);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return;
        text += written;
        left -= written;
    }
}

static void clean_up(void)
{
    const char *path = temporary_file;
    if (path)
        unlink(path);
    if (atomic_exchange(&line_to_erase, false))
        fatal_write(ERASE_LINE);
}

/* Several threads may fail together. The first one prints the message and ends the process. */
static void begin_ending(void)
{
    while (atomic_flag_test_and_set(&ending))
        pause();
    clean_up();
}

static void on_exhaustion(void)
{
    begin_ending();
    fatal_write("reflame: out of memory; try fewer inputs at once, --no-inline or -j 1\n");
    _exit(STATUS_NO_RESULT);
}

static void on_signal(int number)
{
    clean_up();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

/* One line, with all but printable ASCII as '?'. */
static bool read_line(int fd, char *line, size_t room)
{
    size_t length = 0;
    for (char byte; read(fd, &byte, 1) == 1 && byte != '\n';) {
        if (length + 1 < room)
            line[length++] = (char)(byte >= ' ' && byte <= '~' ? byte : '?');
    }
    line[length] = '\0';
    return length > 0;
}

/* The file that is mapped at the address, as a part of `line`, or NULL. */
static const char *find_mapped_file(uintptr_t address, char *line, size_t room)
{
    int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    const char *path = NULL;
    while (!path && read_line(fd, line, room)) {
        char *at;
        struct range range = {.start = strtoull(line, &at, 16)};
        range.end = strtoull(at + 1, &at, 16);
        if (range_contains(range, address))
            path = strchr(at, '/');
    }
    close(fd);
    return path;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (info->si_code != BUS_ADRERR) {
        on_signal(number);
        return;
    }
    begin_ending();
    char line[PATH_MAX];
    const char *path = find_mapped_file((uintptr_t)info->si_addr, line, sizeof line);
    fatal_write("reflame: ");
    fatal_write(path ? path : "an input");
    fatal_write(": the file shrank, or its disk failed, while it was being read; "
                "try again when nothing is writing to it\n");
    _exit(STATUS_NO_RESULT);
}

/* A signal that is ignored, as under nohup, or that a sanitizer handles, stays so. */
static void catch_if_default(int number)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
        sigaction(number, &(struct sigaction){.sa_handler = on_signal}, NULL);
}

void fatal_install(void)
{
    static const int deadly[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGALRM, SIGUSR1,
                                 SIGUSR2, SIGXCPU, SIGABRT, SIGSEGV, SIGILL,  SIGFPE};
    for (size_t i = 0; i < COUNT_OF(deadly); i++)
        catch_if_default(deadly[i]);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
              NULL);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    mem_on_exhaustion(on_exhaustion);
}

int fatal_create_temporary(char *name_template)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int fd = mkostemp(name_template, O_CLOEXEC);
    if (fd >= 0)
        temporary_file = name_template;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return fd;
}

void fatal_forget_temporary(void)
{
    temporary_file = NULL;
}

void fatal_erases_line(bool erases)
{
    line_to_erase = erases;
}
