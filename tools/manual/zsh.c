#include "tools/manual/manual.h"
#include "tools/reflame/command.h"

/* The first sentence, for the inside of single quotes and of brackets. */
static void write_description(struct writer *out, const char *text)
{
    for (; *text && !(text[0] == '.' && (!text[1] || text[1] == ' ')); text++) {
        if (*text == '\'')
            write_text(out, "'\\''");
        else if (strchr("[]:\\", *text))
            write_format(out, "\\%c", *text);
        else if (*text != '`')
            write_char(out, *text);
    }
}

static void write_value(struct writer *out, const struct option_spec *spec)
{
    write_char(out, ':');
    write_description(out, spec->value);
    if (spec->choices) {
        write_text(out, ":(");
        for (const char *const *choice = spec->choices; *choice; choice++)
            write_format(out, " %s", *choice);
        write_char(out, ')');
    } else {
        write_text(out, strcmp(spec->value, "FILE") == 0  ? ":_files"
                        : strcmp(spec->value, "DIR") == 0 ? ":_files -/"
                                                          : ": ");
    }
}

static void write_spelling(struct writer *out, const struct option_spec *spec, const char *name)
{
    bool is_long = name[1], has_value = option_takes_value(spec);
    write_format(out, "            '%s-%s%s%s[", has_value ? "*" : "", is_long ? "-" : "", name,
                 !has_value ? ""
                 : is_long  ? "="
                            : "+");
    write_description(out, spec->help);
    write_char(out, ']');
    if (has_value)
        write_value(out, spec);
    write_text(out, "' \\\n");
}

static void write_command_case(struct writer *out, const struct command *command)
{
    write_format(out, "    %s)\n        _arguments -s -S \\\n", command->name);
    EACH_GROUP (group, command) {
        EACH_OPTION (spec, group) {
            write_spelling(out, spec, spec->name);
            if (spec->alias)
                write_spelling(out, spec, spec->alias);
            if (spec->letter)
                write_spelling(out, spec, (char[]){spec->letter, '\0'});
        }
    }
    write_text(out, "            '*:input:_files'\n        ;;\n");
}

void write_zsh_completion(struct writer *out)
{
    write_text(out, "#compdef reflame\n\nlocal command=" DEFAULT_COMMAND "\nlocal -a commands=(\n");
    EACH_COMMAND (command) {
        write_format(out, "    '%s:", command->name);
        write_description(out, command->summary);
        write_text(out, "'\n");
    }
    write_text(out, "    'help:Show the options of a command'\n"
                    ")\n"
                    "if ((CURRENT == 2)); then\n"
                    "    _describe command commands\n"
                    "elif ((${${commands%%:*}[(Ie)$words[2]]})); then\n"
                    "    command=$words[2]\n"
                    "    shift words\n"
                    "    ((CURRENT--))\n"
                    "fi\n"
                    "case $command in\n"
                    "    help) _describe command commands ;;\n");
    EACH_COMMAND (command)
        write_command_case(out, command);
    write_text(out, "esac\n");
}
