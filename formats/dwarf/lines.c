#include "formats/dwarf/lines.h"

#include "base/memory.h"
#include "base/path.h"

struct error *dwarf_lines_find(struct dwarf_unit *unit, const struct dwarf_targets *targets,
                               struct dwarf_lines *lines)
{
    *lines = (struct dwarf_lines){0};
    const struct dwarf_sections *sections = unit->handle->sections;
    if (!dwarf_hasattr(&unit->root, DW_AT_stmt_list) || !sections->contents[DEBUG_LINE].size)
        return NULL;
    struct cursor program = cursor_over(sections->contents[DEBUG_LINE], sections->big_endian);
    cursor_seek(&program, die_number(&unit->root, DW_AT_stmt_list));
    AUTO_FREE struct line_row *rows = NEW_ARRAY(struct line_row, targets->count);
    Dwarf_Files *files;
    size_t count;
    if (!line_program_run(program, targets, rows) ||
        dwarf_getsrcfiles(&unit->root, &files, &count) != 0)
        return dwarf_unit_damage(unit, "lines");
    const char *directory = die_string(unit->handle, &unit->root, DW_AT_comp_dir);
    *lines = (struct dwarf_lines){TAKE(rows), files, count, directory ? directory : "",
                                  NEW_ARRAY(const char *, count)};
    return NULL;
}

void dwarf_lines_free(struct dwarf_lines *lines)
{
    free(lines->rows);
    free((void *)lines->paths);
    *lines = (struct dwarf_lines){0};
}

const char *dwarf_lines_path(struct dwarf_lines *lines, uint64_t file, struct arena *arena)
{
    if (file >= lines->file_count)
        return NULL;
    if (lines->paths[file])
        return lines->paths[file];
    const char *name = dwarf_filesrc(lines->files, file, NULL, NULL);
    if (!name || strcmp(name, "???") == 0) /* libdw's name for file 0 before DWARF 5. */
        return NULL;
    /* libdw adds the unit's directory only to the files that lie directly in it. */
    size_t length = strlen(lines->directory);
    bool whole = *name == '/' || !length ||
                 (strncmp(name, lines->directory, length) == 0 && name[length] == '/');
    char *path =
        whole ? arena_strdup(arena, name) : arena_format(arena, "%s/%s", lines->directory, name);
    path_simplify(path);
    return lines->paths[file] = path;
}
