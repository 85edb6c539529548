/* The part of the user's command line that `reflame doctor` needs to see what this run saw. */
#pragma once

#include "base/writer.h"
#include "tools/reflame/command.h"

/* The input, unless it is the default, and the options that say where files are and which samples
 * to read. Each follows a space and is quoted for a shell. NULL gives a placeholder as input. */
void write_doctor_arguments(struct writer *out, struct run *run, const char *operand);
