/* The addresses at which a binary's functions may begin or end. */
#pragma once

#include "analyzer/code/program.h"

/* Reports the executable sections, or the segments if there are none. */
void each_code_range(const struct elf_image *image, void (*found)(void *sink, struct range range),
                     void *sink);

/* What the tables give: the ends of known functions and of sections, .ARM.exidx's entries, and the
 * entry point. No code is read. */
void boundaries_read(const struct program *program, address_set *boundaries);
