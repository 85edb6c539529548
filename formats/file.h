/* Reading files whose paths come from a stranger.
 *
 * Only regular files on ordinary file systems are opened: merely opening a device, or reading a
 * pipe or a file in /proc or /sys, can block or change something. Errors do not name the file. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "base/path.h"

/* The path on this machine that `path` means to a process whose root directory is `root`: neither
 * ".." nor a symbolic link leads out. The result starts with `root`, and is to be freed. */
MUST_USE struct error *path_resolve_in_root(const char *root, const char *path, char **resolved);

MUST_USE struct error *file_open_regular(const char *path, int *fd, struct stat *status);

/* Zeroed holds nothing. An empty file gives no bytes. */
struct mapped_file {
    struct bytes bytes;
};

MUST_USE struct error *file_map(int fd, uint64_t size, struct mapped_file *file);
void file_unmap(struct mapped_file *file);

/* For CLEANUP on a descriptor, which may be -1. */
void file_close(const int *fd);
