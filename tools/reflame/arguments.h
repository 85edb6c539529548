/* Reads the command line. Options may stand before the command, and before or after operands. */
#pragma once

#include "tools/reflame/command.h"

/* Fills the run's command, operands and options from the words after the program's name, which
 * end with NULL. With --help or --version, the command is NULL unless one was named. */
MUST_USE struct error *arguments_parse(struct run *run, char *const *words);
/* Fails if more than one operand is standard input. */
MUST_USE struct error *arguments_check_streams(const struct run *run);
