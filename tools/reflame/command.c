#include "tools/reflame/command.h"

#include <string.h>

const struct command *const all_commands[] = {
#define COMMAND(name) &name##_command,
#include "tools/reflame/commands.def"
#undef COMMAND
    NULL,
};

const struct command *command_find(const char *name)
{
    EACH_COMMAND (command) {
        if (strcmp(command->name, name) == 0)
            return command;
    }
    return NULL;
}

const struct option_group *command_group(const struct command *command, size_t index)
{
    size_t count = 0;
    while (command->groups && command->groups[count])
        count++;
    if (index < count)
        return command->groups[index];
    return index == count ? &general_group : NULL;
}

const char *command_operand_names(const struct command *command)
{
    static const char *const names[] = {
        [OPERANDS_INPUTS] = "[INPUT...]",
        [OPERANDS_ONE_INPUT] = "[INPUT]",
        [OPERANDS_TWO_INPUTS] = "BEFORE AFTER",
        [OPERANDS_FILE_FIRST] = "FILE [WORD...]",
    };
    return command->operand_names ? command->operand_names : names[command->operands];
}
