/* The source lines of one unit's addresses, and the paths of its files. */
#pragma once

#include "base/arena.h"
#include "formats/dwarf/entries.h"
#include "formats/dwarf/line_program.h"

/* Zeroed has no lines and no files. */
struct dwarf_lines {
    struct line_row *rows; /* For each address; NULL if the unit has no line table. */
    Dwarf_Files *files;
    size_t file_count;
    const char *directory;
    const char **paths; /* By file, once asked for. */
};

/* A split unit's lines are its skeleton's. Free the lines also after a failure. */
MUST_USE struct error *dwarf_lines_find(struct dwarf_unit *unit,
                                        const struct dwarf_targets *targets,
                                        struct dwarf_lines *lines);
void dwarf_lines_free(struct dwarf_lines *lines);

/* The file's path from where the compiler ran, with "." and ".." worked out so that every unit
 * spells it alike. NULL if there is no such file. */
const char *dwarf_lines_path(struct dwarf_lines *lines, uint64_t file, struct arena *arena);
