/* A subcommand: one file command_NAME.c that defines NAME_command, and one line in commands.def.
 * command_fold.c is the smallest. */
#pragma once

#include "base/path.h"
#include "base/reporter.h"
#include "tools/reflame/options.h"
#include "tools/reflame/shared_options.h"

enum exit_status {
    STATUS_RESULT,
    STATUS_NO_RESULT,
    STATUS_USAGE,
    STATUS_REGRESSION,
};

enum operand_kind {
    OPERANDS_INPUTS,     /* [INPUT...] */
    OPERANDS_ONE_INPUT,  /* [INPUT] */
    OPERANDS_TWO_INPUTS, /* BEFORE AFTER, or none where options name the inputs. */
    OPERANDS_FILE_FIRST, /* A file that is read, then any words. */
};

/* One run of a command. */
struct run {
    const struct command *command;
    /* As many as the command takes. Where it has a default input, that is filled in. */
    text_list operands;
    bool input_is_default;
    const struct general_options *general;
    const struct reporter *reporter;
    /* A command that returns no error may set another status. Its output is still kept. */
    enum exit_status status;

    struct option_values values;
    struct console *console;   /* console.h */
    struct output *output;     /* output.h */
    struct run_inputs *inputs; /* load.h */
};

struct example {
    const char *line;
    const char *meaning; /* A sentence. */
};

#define EXAMPLES(...) ((const struct example[]){__VA_ARGS__, {0}})
#define GROUPS(...) ((const struct option_group *const[]){__VA_ARGS__, NULL})

struct command {
    const char *name;
    enum operand_kind operands;
    const char *operand_names; /* For the usage line, if not those of the kind. */
    const char *summary;       /* A few words, with no full stop. */
    const char *description;   /* Sentences, with `backquotes`; "\n" parts paragraphs. Or NULL. */
    const struct example *examples;
    /* Its own group first, then the shared ones. Every command also has general_group. */
    const struct option_group *const *groups;
    /* An error is printed, and gives status 2 if it is ERROR_USAGE and 1 otherwise. */
    struct error *(*run)(struct run *run);
};

/* The group's struct, as the command line filled it. All zero if the command lacks the group. */
static inline void *run_options(struct run *run, const struct option_group *group)
{
    return option_values_of(&run->values, group);
}

#define COMMAND(name) extern const struct command name##_command;
#include "tools/reflame/commands.def"
#undef COMMAND

/* Ends with NULL. */
extern const struct command *const all_commands[];

#define EACH_COMMAND(item)                                                                  \
    for (const struct command *const *at_##item = all_commands, *item; (item = *at_##item); \
         at_##item++)

#define DEFAULT_COMMAND "svg"
#define DEFAULT_INPUT "perf.data"

/* NULL if there is none. */
const struct command *command_find(const char *name);
/* The command's groups by index, general_group last, then NULL. */
const struct option_group *command_group(const struct command *command, size_t index);
const char *command_operand_names(const struct command *command);

#define EACH_GROUP(group, command)                                                         \
    for (size_t at_##group = 0; command_group(command, at_##group); at_##group++)          \
        for (const struct option_group *group = command_group(command, at_##group); group; \
             group = NULL)
