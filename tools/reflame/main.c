#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/critical_path.h"
#include "base/version.h"
#include "tools/reflame/arguments.h"
#include "tools/reflame/console.h"
#include "tools/reflame/fatal.h"
#include "tools/reflame/help.h"
#include "tools/reflame/load.h"
#include "tools/reflame/output.h"

/* A file opened later must not take the place of a standard stream that was closed. Opened the
 * wrong way round, the stand-in still fails when it is used. */
static void reserve_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 &&
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            return;
    }
}

static struct error *print_help_or_version(const struct run *run)
{
    CLEANUP(writer_free) struct writer out = writer_to_file(STDOUT_FILENO);
    if (run->general->help)
        write_help(&out, run->command);
    else
        write_text(&out, "reflame " REFLAME_VERSION "\n");
    int failure = writer_flush(&out);
    if (failure && failure != EPIPE)
        return error_from_errno(failure, "cannot write standard output");
    return NULL;
}

static struct error *execute(struct run *run, char *const *words)
{
    TRY(arguments_parse(run, words));
    if (run->general->help || run->general->version)
        return print_help_or_version(run);
    run->console = console_create(run->general->quiet, run->general->verbose);
    run->reporter = console_reporter(run->console);
    TRY(output_close(run, run->command->run(run)));
    load_report_hint(run);
    return NULL;
}

int main(int count, char **arguments)
{
    mem_tune();
    reserve_standard_streams();
    fatal_install();
    bool measures_tasks = getenv("REFLAME_CRITICAL_PATH");
    if (measures_tasks)
        critical_path_measure();
    struct run run = {0};
    struct error *error = execute(&run, arguments + (count > 0));
    console_clear_progress(run.console);
    if (error) {
        print_error(error);
        run.status = error->kind == ERROR_USAGE ? STATUS_USAGE : STATUS_NO_RESULT;
    }
    error_destroy(error);
    run_inputs_destroy(run.inputs);
    console_destroy_cleanup(&run.console);
    option_values_free(&run.values);
    VECTOR_FREE(&run.operands);
    if (measures_tasks)
        fprintf(stderr, "work: %.4f s; critical path: %.4f s\n",
                (double)critical_path_total_work() / 1e9, (double)critical_path_now() / 1e9);
    return (int)run.status;
}
