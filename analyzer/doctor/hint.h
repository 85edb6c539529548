/* The line that ends a command's messages when its output is worth a look with `reflame doctor`. */
#pragma once

#include "base/profile.h"

/* If the reader loses more than a twentieth of the profile: a line that names the cause of the
 * largest loss, its file, and the doctor with these arguments. Otherwise NULL. The caller frees it.
 *
 * A sample whose stack is cut, or whose innermost frame has no name, is lost whole. One with a gap
 * is half lost. An unnamed caller costs half its share of the stack's frames, and one of the three
 * outermost frames, which are the C library's, costs nothing. */
char *closing_hint(const struct profile *profile, const char *arguments);
