/* --help, and the text that it shares with the man page and the command reference. */
#pragma once

#include "base/writer.h"
#include "tools/reflame/command.h"

#define PROGRAM_SUMMARY "turn perf recordings into flame graphs"

/* As a command's description and examples, for the program as a whole. */
extern const char program_description[];
extern const struct example program_examples[];

/* The overview if the command is NULL. */
void write_help(struct writer *out, const struct command *command);

/* "-o, --output FILE", to be freed. */
char *option_synopsis(const struct option_spec *spec);
