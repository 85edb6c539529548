/* ELF files that are compressed as a whole: vmlinux, kernel modules, and .gnu_debugdata. */
#pragma once

#include "formats/spool.h"

/* Unpacks zstd, gzip or xz data into an empty spool, which the caller frees also after a failure.
 * It is refused as soon as it turns out to be no ELF file, or to grow far more than one does. */
MUST_USE struct error *elf_unpack(struct bytes packed, struct spool *spool, struct bytes *file);
