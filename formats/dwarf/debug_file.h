/* The DWARF of one file, ready to be read: its own sections, and those that dwz moved out. */
#pragma once

#include "formats/dwarf/handle.h"
#include "formats/dwarf/linked_files.h"

/* Zeroed is empty. Threads may share it, each with a handle of its own. */
struct debug_file {
    struct dwarf_sections sections, shared;
    bool has_shared;
    const char *missing_shared; /* The recorded path of a shared file that cannot be had. */
    struct range code;          /* See struct dwarf_targets. */
};

/* The request's targets, if any, need no `code`. Free the file also after a failure. */
MUST_USE struct error *debug_file_load(const struct elf_image *image,
                                       const struct dwarf_file_finder *finder,
                                       struct dwarf_sections_request request,
                                       struct debug_file *file);
void debug_file_free(struct debug_file *file);

static inline MUST_USE struct error *debug_file_open(const struct debug_file *file,
                                                     struct dwarf_handle **handle)
{
    return dwarf_handle_open(&file->sections, file->has_shared ? &file->shared : NULL, handle);
}
