#include "tools/manual/reference.h"

#include "tools/reflame/help.h"

static const struct {
    const char *name, *meaning;
} variables[] = {
    {"DEBUGINFOD_URLS", "Servers to ask for missing files by build id. Without it, reflame never "
                        "uses the network."},
    {"PERF_BUILDID_DIR", "perf's build-id cache. The default is `~/.debug`."},
    {"TMPDIR",
     "Where temporary copies go. The default is `/var/tmp`, or `/tmp` if that cannot be written."},
    {"REFLAME_DISASSEMBLERS", "The Capstone and LLVM libraries that `annotate` loads in place of "
                              "the usual ones, separated by colons. Empty means none."},
    {"NO_COLOR", "If it is set and not empty, nothing on a terminal has colour."},
};

static void write_paragraphs(struct writer *out, const struct page_style *style, const char *text)
{
    while (text && *text) {
        int length = (int)strcspn(text, "\n");
        AUTO_FREE char *paragraph = mem_format("%.*s", length, text);
        style->paragraph(out, paragraph);
        text += length + strspn(text + length, "\n");
    }
}

static void write_examples(struct writer *out, const struct page_style *style,
                           const struct example *examples)
{
    style->begin_list(out, "Example");
    for (; examples->line; examples++)
        style->item(out, examples->line, examples->meaning);
}

static void write_options(struct writer *out, const struct page_style *style,
                          const struct option_group *group)
{
    EACH_OPTION (spec, group) {
        AUTO_FREE char *synopsis = option_synopsis(spec);
        style->item(out, synopsis, spec->help);
    }
}

static bool has_group(const struct command *command, const struct option_group *wanted)
{
    EACH_GROUP (group, command) {
        if (group == wanted)
            return true;
    }
    return false;
}

static const struct command *first_user(const struct option_group *group)
{
    EACH_COMMAND (command) {
        if (has_group(command, group))
            return command;
    }
    return NULL;
}

static bool is_shared(const struct option_group *group)
{
    size_t users = 0;
    EACH_COMMAND (command)
        users += has_group(command, group);
    return users > 1 || group == &general_group;
}

static void write_command(struct writer *out, const struct page_style *style,
                          const struct command *command)
{
    style->heading(out, 2, command->name);
    AUTO_FREE char *usage =
        mem_format("`reflame %s [OPTION...] %s`", command->name, command_operand_names(command));
    style->paragraph(out, usage);
    write_paragraphs(out, style, command->description ? command->description : command->summary);
    write_examples(out, style, command->examples);

    CLEANUP(writer_free) struct writer shared = {0};
    bool in_list = false;
    EACH_GROUP (group, command) {
        if (is_shared(group)) {
            write_format(&shared, "%s%s", shared.size ? "; " : "Shared options: ", group->title);
            continue;
        }
        if (!in_list)
            style->begin_list(out, "Option");
        in_list = true;
        write_options(out, style, group);
    }
    write_char(&shared, '.');
    style->paragraph(out, writer_text(&shared));
}

static void write_shared_group(struct writer *out, const struct page_style *style,
                               const struct option_group *group)
{
    style->heading(out, 2, group->title);
    CLEANUP(writer_free) struct writer users = {0};
    EACH_COMMAND (command) {
        if (has_group(command, group))
            write_format(&users, "%s`%s`", users.size ? ", " : "For ", command->name);
    }
    write_char(&users, '.');
    style->paragraph(out, writer_text(&users));
    style->begin_list(out, "Option");
    write_options(out, style, group);
}

void write_reference(struct writer *out, const struct page_style *style)
{
    write_paragraphs(out, style, program_description);
    write_examples(out, style, program_examples);

    style->heading(out, 1, "Commands");
    style->begin_list(out, "Command");
    EACH_COMMAND (command)
        style->item(out, command->name, command->summary);
    EACH_COMMAND (command)
        write_command(out, style, command);

    style->heading(out, 1, "Shared options");
    EACH_COMMAND (command) {
        EACH_GROUP (group, command) {
            if (is_shared(group) && first_user(group) == command)
                write_shared_group(out, style, group);
        }
    }

    style->heading(out, 1, "Environment");
    style->begin_list(out, "Variable");
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        style->item(out, variables[i].name, variables[i].meaning);
}
