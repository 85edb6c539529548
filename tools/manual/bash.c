#include "tools/manual/manual.h"
#include "tools/reflame/command.h"

static const char choose_command[] =
    "    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    local command='' each options action=-f choices=''\n"
    "    # bash splits --option=value in three.\n"
    "    if [[ $word == = ]]; then\n"
    "        word=''\n"
    "    elif [[ $previous == = ]]; then\n"
    "        previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    fi\n"
    "    for each in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
    "        [[ -z $command && \" $commands help \" == *\" $each \"* ]] && command=$each\n"
    "    done\n"
    "    [[ $command ]] || choices=\"$commands help\"\n"
    "    case ${command:-" DEFAULT_COMMAND "} in\n"
    "    help) options='' action='' choices=$commands ;;\n";

static const char offer_words[] =
    "    esac\n"
    "    [[ $word == -* ]] && action='' choices=$options\n"
    "    mapfile -t COMPREPLY < <(compgen ${action:+\"$action\"} -W \"$choices\" -- \"$word\")\n"
    "}\n"
    "complete -o filenames -F _reflame reflame\n";

static void write_spellings(struct writer *out, const struct option_spec *spec,
                            const char *separator)
{
    write_format(out, "--%s", spec->name);
    if (spec->alias)
        write_format(out, "%s--%s", separator, spec->alias);
}

static void write_value_case(struct writer *out, const struct option_spec *spec)
{
    write_text(out, "        ");
    if (spec->letter)
        write_format(out, "-%c | ", spec->letter);
    write_spellings(out, spec, " | ");
    write_format(out, ") action='%s' choices='",
                 strcmp(spec->value, "FILE") == 0  ? "-f"
                 : strcmp(spec->value, "DIR") == 0 ? "-d"
                                                   : "");
    for (const char *const *choice = spec->choices; choice && *choice; choice++)
        write_format(out, " %s", *choice);
    write_text(out, "' ;;\n");
}

static void write_command_case(struct writer *out, const struct command *command)
{
    write_format(out, "    %s)\n        options='", command->name);
    EACH_GROUP (group, command) {
        EACH_OPTION (spec, group) {
            write_char(out, ' ');
            write_spellings(out, spec, " ");
        }
    }
    write_text(out, "'\n        case $previous in\n");
    EACH_GROUP (group, command) {
        EACH_OPTION (spec, group) {
            if (option_takes_value(spec))
                write_value_case(out, spec);
        }
    }
    write_text(out, "        esac\n        ;;\n");
}

void write_bash_completion(struct writer *out)
{
    write_text(out, "# bash completion for reflame\n"
                    "# shellcheck shell=bash\n"
                    "_reflame() {\n"
                    "    local commands='");
    EACH_COMMAND (command)
        write_format(out, " %s", command->name);
    write_text(out, "'\n");
    write_text(out, choose_command);
    EACH_COMMAND (command)
        write_command_case(out, command);
    write_text(out, offer_words);
}
