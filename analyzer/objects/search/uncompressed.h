/* Uncompressed copies of ELF files. A vmlinux may serve many recordings, and is uncompressed once.
 * Any thread may ask. */
#pragma once

#include "analyzer/objects/search/host.h"
#include "base/vector.h"

struct uncompressed_files {
    pthread_mutex_t lock;
    VECTOR(struct uncompressed_file) files;
};

void uncompressed_files_init(struct uncompressed_files *files);
void uncompressed_files_free(struct uncompressed_files *files);

bool file_is_compressed(int fd);
/* The bytes last until the files are freed. */
MUST_USE struct error *uncompressed_files_get(struct uncompressed_files *files, int fd,
                                              const struct stat *status, struct bytes *bytes);
