/* The man page, the command reference and the shell completions, from the program's own tables. */
#pragma once

#include "base/writer.h"

void write_man_page(struct writer *out);
void write_markdown(struct writer *out);
void write_bash_completion(struct writer *out);
void write_zsh_completion(struct writer *out);
