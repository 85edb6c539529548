#include "tools/reflame/help.h"

enum {
    LINE_WIDTH = 79,
    OPTION_COLUMN = 26,
    COMMAND_COLUMN = 12,
    EXAMPLE_COLUMN = 6,
};

const char program_description[] =
    "reflame turns a `perf record` file into stacks and a flame graph, on any Linux machine and "
    "without `perf`, and says why when it cannot. With no command, it runs `" DEFAULT_COMMAND "`.\n"
    "An INPUT is a recording, an archive from `reflame pack`, `perf script` text, folded stacks, a "
    "pprof profile, the stacks that bpftrace or bcc print, "
    "or a flame graph SVG, and may be compressed. Its kind is told from its bytes. `-` is standard "
    "input. With no INPUT, reflame reads standard input if that is a pipe, and `" DEFAULT_INPUT
    "` otherwise. Several inputs are summed.\n"
    "An output file is replaced only when the run has succeeded. When reflame reads standard "
    "input and standard output is no terminal, the result goes to standard output.\n"
    "The exit status is 0 with a result, 1 without one, 2 for a usage error, and 3 when "
    "`diff --fail-over` finds a regression.";

const struct example program_examples[] = {
    {"perf record --call-graph dwarf ./program && reflame",
     "Record a program and draw flamegraph.svg."},
    {"reflame doctor", "Find out why frames are unknown or stacks are cut."},
    {"perf script | reflame > out.svg", "Draw the stacks that perf unwound."},
    {0},
};

/* Continues a line that is `column` wide, with the text at `indent`, and ends the last line. */
static void write_wrapped(struct writer *out, const char *text, size_t column, size_t indent)
{
    if (column && column + 2 > indent) {
        write_char(out, '\n');
        column = 0;
    }
    while (*text) {
        size_t length = strcspn(text, " \n");
        if (column > indent && column + 1 + length > LINE_WIDTH) {
            write_char(out, '\n');
            column = 0;
        }
        size_t gap = column > indent ? 1 : indent - column;
        write_format(out, "%*s%.*s", (int)gap, "", (int)length, text);
        column += gap + length;
        text += length;
        if (*text == '\n') {
            write_text(out, "\n\n");
            column = 0;
        }
        text += strspn(text, " \n");
    }
    write_char(out, '\n');
}

static void write_item(struct writer *out, const char *term, const char *text, size_t indent)
{
    write_format(out, "  %s", term);
    write_wrapped(out, text, 2 + strlen(term), indent);
}

char *option_synopsis(const struct option_spec *spec)
{
    CLEANUP(writer_free) struct writer text = {0};
    if (spec->letter)
        write_format(&text, "-%c, ", spec->letter);
    write_format(&text, "--%s", spec->name);
    if (spec->alias)
        write_format(&text, ", --%s", spec->alias);
    if (spec->value)
        write_format(&text, " %s", spec->value);
    return mem_strdup(writer_text(&text));
}

static void write_group(struct writer *out, const struct option_group *group)
{
    write_format(out, "\n%s:\n", group->title);
    EACH_OPTION (spec, group) {
        AUTO_FREE char *synopsis = option_synopsis(spec);
        write_item(out, synopsis, spec->help, OPTION_COLUMN);
    }
}

static void write_examples(struct writer *out, const struct example *examples)
{
    write_text(out, "\nExamples:\n");
    for (; examples->line; examples++)
        write_item(out, examples->line, examples->meaning, EXAMPLE_COLUMN);
}

static void write_overview(struct writer *out)
{
    write_text(out, "Usage: reflame [COMMAND] [OPTION...] [INPUT...]\n\n");
    write_wrapped(out, program_description, 0, 0);
    write_text(out, "\nCommands:\n");
    EACH_COMMAND (command)
        write_item(out, command->name, command->summary, COMMAND_COLUMN);
    write_examples(out, program_examples);
    write_group(out, &general_group);
    write_text(out, "\n`reflame help COMMAND` shows a command's options and examples.\n");
}

void write_help(struct writer *out, const struct command *command)
{
    if (!command) {
        write_overview(out);
        return;
    }
    write_format(out, "Usage: reflame %s [OPTION...] %s\n\n%s.\n", command->name,
                 command_operand_names(command), command->summary);
    if (command->description) {
        write_char(out, '\n');
        write_wrapped(out, command->description, 0, 0);
    }
    write_examples(out, command->examples);
    EACH_GROUP (group, command)
        write_group(out, group);
}
