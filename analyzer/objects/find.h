/* Where the files of a program, a library or the vDSO are looked for, and in which order.
 * docs/finding-files.md lists the same places. */
#pragma once

#include "analyzer/objects/state.h"

struct found_elf find_binary(struct object_state *state);
/* Makes the file at a path the binary of a new object, whatever it holds. */
MUST_USE struct error *find_named_file(struct object_state *state, const char *path);
/* Call once the binary has been looked for. This also serves for a module. */
struct found_elf find_debug_file(struct object_state *state);
