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
/* The same for a mere look at the file's first bytes, which does not count as reading it. */
MUST_USE struct error *file_probe_regular(const char *path, int *fd, struct stat *status);

/* A run must not replace a file that it read, and most of those are found only during analysis.
 * So the file that the output will replace is watched: the process has one such, set before any
 * thread starts. file_open_regular() notes its reads, and other readers call file_note_read(). */
void file_watch(const struct stat *file);
void file_note_read(const struct stat *file);
bool file_watched_was_read(void);

/* Zeroed holds nothing. An empty file gives no bytes. */
struct mapped_file {
    struct bytes bytes;
};

MUST_USE struct error *file_map(int fd, uint64_t size, struct mapped_file *file);
void file_unmap(struct mapped_file *file);

/* For CLEANUP on a descriptor, which may be -1. */
void file_close(const int *fd);
