#include "tools/reflame/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "formats/file.h"
#include "formats/identify.h"
#include "formats/input.h"
#include "tools/reflame/console.h"
#include "tools/reflame/fatal.h"

enum {
    MAX_LINKS = 40, /* As in the kernel. */
    NEW_FILE_MODE = 0666,
};

struct output {
    struct writer writer;
    int fd;
    char *name;      /* For messages. */
    char *temporary; /* NULL if the output is written directly. */
    char *target;
    bool is_default_file, is_private, leaves_redirection_empty;
};

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* The path of `name` in the directory that holds `path`. */
static char *beside(const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    return mem_format("%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
}

static size_t count_inputs(const struct run *run)
{
    return run->command->operands == OPERANDS_FILE_FIRST ? 1 : run->operands.count;
}

static bool names_file(const char *input, const struct stat *file)
{
    struct stat status;
    if (!input || (is_standard_stream(input) ? fstat(STDIN_FILENO, &status) : stat(input, &status)))
        return false;
    return same_file(&status, file);
}

static bool is_input(struct run *run, const struct stat *file)
{
    for (size_t i = 0; i < count_inputs(run); i++) {
        if (names_file(run->operands.items[i], file))
            return true;
    }
    const struct symbol_options *symbols = run_options(run, &symbol_group);
    return names_file(symbols->kallsyms, file) || names_file(symbols->vmlinux, file);
}

/* A recording may be a directory, whose files are named data and data.N. */
static bool is_part_of_input(struct run *run, const char *path)
{
    AUTO_FREE char *directory = beside(path, "."), *part = beside(path, "data");
    struct stat status;
    return text_starts_with(path, part) && stat(directory, &status) == 0 && is_input(run, &status);
}

static struct error *refuse_input(const struct output *output)
{
    return error_create(ERROR_USAGE, "%s is also an input; name another output with -o",
                        output->name);
}

static bool is_filter(const struct run *run)
{
    for (size_t i = 0; i < count_inputs(run); i++) {
        if (is_standard_stream(run->operands.items[i]))
            return !isatty(STDOUT_FILENO);
    }
    return false;
}

static bool names_descriptor(const char *path)
{
    return text_starts_with(path, "/proc/") || text_starts_with(path, "/dev/fd/");
}

/* What the path's last component leads to, which need not exist yet. */
static char *follow_links(const char *path)
{
    char *current = mem_strdup(path);
    for (int links = 0; links < MAX_LINKS && !names_descriptor(current); links++) {
        char link[PATH_MAX];
        ssize_t length = readlink(current, link, sizeof link - 1);
        if (length < 0)
            break;
        link[length] = '\0';
        char *next = link[0] == '/' ? mem_strdup(link) : beside(current, link);
        free(current);
        current = next;
    }
    return current;
}

static struct error *cannot_write(const struct output *output, int number)
{
    return error_from_errno(number, "cannot write %s", output->name);
}

static struct error *open_standard_output(struct run *run, struct output *output)
{
    struct stat status;
    if (fstat(STDOUT_FILENO, &status) != 0)
        return cannot_write(output, errno);
    if (S_ISREG(status.st_mode) && is_input(run, &status))
        return refuse_input(output);
    output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    return output->fd < 0 ? cannot_write(output, errno) : NULL;
}

static struct error *open_directly(struct run *run, struct output *output, const struct stat *file)
{
    struct stat standard;
    if (fstat(STDOUT_FILENO, &standard) == 0 && same_file(file, &standard))
        return open_standard_output(run, output);
    int append = S_ISREG(file->st_mode) ? O_APPEND : 0;
    output->fd = open(output->target, O_WRONLY | O_CLOEXEC | O_NOCTTY | append);
    return output->fd < 0 ? cannot_write(output, errno) : NULL;
}

/* Gives the new file the old one's owner and mode, as far as the user and the file system may. */
static void set_permissions(int fd, const struct stat *old, bool is_private)
{
    mode_t mask = umask(0);
    umask(mask);
    mode_t mode = old ? old->st_mode & ACCESSPERMS : NEW_FILE_MODE & ~mask;
    if (is_private && !old)
        mode &= S_IRWXU;
    if (old && fchown(fd, old->st_uid, old->st_gid) != 0 && fchown(fd, -1, old->st_gid) != 0)
        mode &= ~(S_IRWXG & mask); /* The group is now another. */
    fchmod(fd, mode);
}

static struct error *open_temporary(struct output *output, const struct stat *old)
{
    if (old && faccessat(AT_FDCWD, output->target, W_OK, AT_EACCESS) != 0)
        return cannot_write(output, errno);
    AUTO_FREE char *temporary = beside(output->target, ".reflame-XXXXXX");
    output->fd = fatal_create_temporary(temporary);
    if (output->fd < 0)
        return error_from_errno(errno, "cannot write %s: cannot create a file in its directory",
                                output->name);
    output->temporary = TAKE(temporary);
    set_permissions(output->fd, old, output->is_private);
    return NULL;
}

static enum input_kind kind_of_file(const char *path)
{
    CLEANUP(input_close_cleanup) struct input *input = NULL;
    CLEANUP(error_destroy_cleanup) struct error *error = input_open(path, &input);
    return error ? INPUT_FOREIGN : identify_input(input_peek(input)).kind;
}

/* The files data.N of `perf record --threads` have no header to know them by. */
static bool is_part_of_recording(const char *path)
{
    const char *name = path_base_name(path);
    if (!text_starts_with(name, "data.") || name[strspn(name + 5, "0123456789") + 5])
        return false;
    AUTO_FREE char *head = beside(path, "data");
    struct stat status;
    return stat(head, &status) == 0 && S_ISREG(status.st_mode) &&
           kind_of_file(head) == INPUT_RECORDING;
}

/* In `reflame -o *.data` the output's name was forgotten. A recording cannot be made again, so none
 * is ever replaced; an archive is replaced only by `pack`. */
static struct error *refuse_recording(const struct run *run, const struct output *output)
{
    enum input_kind kind = kind_of_file(output->target);
    bool is_archive = kind == INPUT_TAR && run->command != &pack_command;
    if (kind != INPUT_RECORDING && !is_archive && !is_part_of_recording(output->target))
        return NULL;
    return error_create(ERROR_USAGE,
                        "%s is %s, and would be lost; name another output with -o, or remove it "
                        "first",
                        output->name, is_archive ? "an archive" : "a recording");
}

static struct error *open_path(struct run *run, struct output *output, const char *path)
{
    if (!*path)
        return error_create(ERROR_USAGE, "-o: the file name is empty");
    output->target = follow_links(path);
    struct stat old;
    if (stat(path, &old) != 0)
        return errno == ENOENT ? open_temporary(output, NULL) : cannot_write(output, errno);
    if (S_ISDIR(old.st_mode))
        return cannot_write(output, EISDIR);
    if (!S_ISCHR(old.st_mode) && (is_input(run, &old) || is_part_of_input(run, output->target)))
        return refuse_input(output);
    if (!S_ISREG(old.st_mode) || names_descriptor(output->target))
        return open_directly(run, output, &old);
    TRY(refuse_recording(run, output));
    file_watch(&old);
    return open_temporary(output, &old);
}

/* As after `reflame in.folded > out.svg`, which is how flamegraph.pl is run. */
static bool leaves_standard_output_empty(const char *path)
{
    struct stat out, other;
    return fstat(STDOUT_FILENO, &out) == 0 && S_ISREG(out.st_mode) && out.st_size == 0 &&
           !(fstat(STDERR_FILENO, &other) == 0 && same_file(&out, &other)) &&
           !names_file(path, &out);
}

static void warn_of_picture_name(const struct run *run, const char *path)
{
    const char *dot = strrchr(path, '.');
    if (dot && (strcasecmp(dot, ".png") == 0 || strcasecmp(dot, ".jpg") == 0 ||
                strcasecmp(dot, ".pdf") == 0))
        report(run->reporter, REPORT_WARNING,
               "%s: the name does not choose the format; convert an SVG with rsvg-convert", path);
}

struct error *output_open(struct run *run, struct output_request request, struct writer **writer)
{
    struct output *output = run->output = NEW(struct output);
    output->fd = -1;
    output->is_private = request.is_private;
    const char *path = run->general->output;
    if (!path) {
        output->is_default_file = request.default_name && !is_filter(run);
        path = output->is_default_file ? request.default_name : "-";
    }
    output->leaves_redirection_empty =
        output->is_default_file && leaves_standard_output_empty(path);
    warn_of_picture_name(run, path);
    output->name = mem_strdup(is_standard_stream(path) ? "standard output" : path);
    TRY(is_standard_stream(path) ? open_standard_output(run, output)
                                 : open_path(run, output, path));
    if (request.binary && isatty(output->fd))
        return error_create(ERROR_USAGE,
                            "%s is a terminal, and the result is binary; name a file with -o",
                            output->name);
    output->writer = writer_to_file(output->fd);
    *writer = &output->writer;
    return NULL;
}

unsigned output_columns(const struct run *run)
{
    return terminal_columns(run->output->fd);
}

bool output_has_colour(const struct run *run)
{
    return terminal_has_colour(run->output->fd);
}

/* EPIPE is no failure: a reader such as `head` has had all that it wanted. */
static struct error *commit(struct output *output)
{
    int failure = writer_flush(&output->writer);
    if (close(output->fd) != 0 && !failure && errno != EINTR)
        failure = errno;
    output->fd = -1;
    if (!failure && output->temporary && rename(output->temporary, output->target) != 0)
        failure = errno;
    return failure && failure != EPIPE ? cannot_write(output, failure) : NULL;
}

struct error *output_close(struct run *run, struct error *error)
{
    struct output *output = TAKE(run->output);
    if (!output)
        return error;
    console_clear_progress(run->console);
    if (!error && file_watched_was_read())
        error = error_create(ERROR_USAGE,
                             "%s is a file that this run read; name another output with -o",
                             output->name);
    if (!error)
        error = commit(output);
    if (output->fd >= 0)
        close(output->fd);
    if (error && output->temporary)
        unlink(output->temporary);
    fatal_forget_temporary();
    if (!error && output->is_default_file)
        report(run->reporter, REPORT_NOTE, "wrote %s%s", output->name,
               output->leaves_redirection_empty ? "; for standard output, add -o -" : "");

    writer_free(&output->writer);
    free(output->name);
    free(output->temporary);
    free(output->target);
    free(output);
    return error;
}
