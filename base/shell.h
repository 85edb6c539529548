/* Command lines for the user to paste. */
#pragma once

#include "base/writer.h"

/* The word, quoted if a POSIX shell would not take it as it is. It is not made safe to show. */
void write_shell_word(struct writer *writer, const char *word);
/* Safe text that a shell reads as exactly this word. Unsafe bytes need $'...', as in bash. */
void write_pasteable(struct writer *out, const char *word);
