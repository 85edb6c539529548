/* The MD5 checksums of source files in the line tables of DWARF 5. Clang and rustc write them, and
 * GCC does not. libdw has no function that gives them. */
#pragma once

#include "formats/elf/image.h"

enum checksum_verdict {
    CHECKSUM_UNKNOWN, /* No line table has a checksum for the path. */
    CHECKSUM_MATCHES,
    CHECKSUM_DIFFERS,
};

/* Checks a source file's contents. `path` is spelled as dwarf_lines_path() spells it. If units were
 * compiled from different files of one path, any of those matches. */
enum checksum_verdict dwarf_check_source(const struct elf_image *image, const char *path,
                                         struct bytes contents);
