/* Taking paths apart, as text. */
#pragma once

#include "base/common.h"

/* What follows the last slash, or all if nothing does. */
const char *path_base_name(const char *path);
/* What comes before the last slash, or "." if there is none. To be freed. */
char *path_directory(const char *path);
/* Removes each ".", each repeated or final slash, and each ".." with the name before it. */
void path_simplify(char *path);

/* Whether a file name on the command line means standard input or output. */
static inline bool is_standard_stream(const char *word)
{
    return word[0] == '-' && !word[1];
}
