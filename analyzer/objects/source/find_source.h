/* Where source files are looked for. docs/finding-files.md lists the same places.
 *
 * Source is private, and a path in debug information is input like any other. So a path is only
 * opened as it stands if the file that names it is this machine's own. A path from an archive, a
 * sysroot or a server is only looked up inside the folders that the user gave for source. */
#pragma once

#include "analyzer/objects/search/target.h"
#include "base/hash.h"
#include "base/source_file.h"
#include "formats/elf/image.h"

/* The source files of one object that were asked for. Zeroed is none. */
struct source_files {
    VECTOR(struct named_source *) files;
    struct id_index index; /* By path. */
};

/* Never NULL. `dwarf` is the image that names the path; it is NULL for generated code. For one
 * thread at a time. */
const struct source_file *source_files_get(struct source_files *files, struct search_target *target,
                                           const struct elf_image *dwarf, const char *path);
void source_files_free(struct source_files *files);
