/* A named source of bytes: a file, a pipe, standard input, memory, or the directory that
 * `perf record --threads` writes. Whole-file zstd, gzip and xz are undone on the way, so a reader
 * never sees them. Not thread-safe.
 *
 * Errors from these functions already start with the input's name. */
#pragma once

#include <time.h>

#include "base/error.h"

struct input;
struct spool;

enum {
    INPUT_PEEK_MAX = 64 * 1024,
    /* One page fault may map this much, aligned: evicting less at a time frees little. */
    INPUT_EVICT_UNIT = 2 << 20,
};

/* "-" is standard input. A directory stands for the file "data" in it. An input that is missing,
 * unreadable or a terminal is an error; so is an empty one. */
MUST_USE struct error *input_open(const char *path, struct input **input);
/* As input_open, but an empty input is not an error. */
MUST_USE struct error *input_open_maybe_empty(const char *path, struct input **input);
/* The bytes must outlive the input. */
MUST_USE struct error *input_from_memory(const char *name, struct bytes bytes,
                                         struct input **input);
/* Finishes the spool and takes it over, leaving it empty. */
MUST_USE struct error *input_from_spool(const char *name, struct spool *spool,
                                        struct input **input);
void input_close(struct input *input);
DEFINE_CLEANUP(struct input *, input_close)

/* For messages: the path as it was given, or "standard input". */
const char *input_name(const struct input *input);
/* The path as it was given. NULL for standard input and memory. */
const char *input_path(const struct input *input);
bool input_is_directory(const struct input *input);
/* "zstd", "gzip", "xz", or NULL. */
const char *input_compression(const struct input *input);
/* When the file was last written. Zero if it is no regular file. */
struct timespec input_modified(const struct input *input);

/* An input without a path may carry the files data.N of its recording. It takes over each. */
void input_add_part(struct input *input, size_t number, struct input *part);
/* One more than the highest number. */
size_t input_part_count(const struct input *input);
/* NULL for a number below that which is missing. The caller closes the part. */
struct input *input_open_part(const struct input *input, size_t number);
/* Makes a whole input end with this error, as the damaged compressed file that it came from did. */
void input_set_damage(struct input *input, const char *cause);

/* The first INPUT_PEEK_MAX bytes, or all if there are fewer. Reading still starts at the first
 * byte, and the result holds until the input is closed. */
struct bytes input_peek(const struct input *input);

/* The next bytes. *count is less than size only at the end. After an error, *count bytes are
 * still good. */
MUST_USE struct error *input_read(struct input *input, void *buffer, size_t size, size_t *count);

/* The whole input, in place of reading it. The bytes are not terminated, and hold until the input
 * is closed. A regular file is mapped; anything else is first copied to an unlinked temporary
 * file, unless it is small. After an error, *all holds the bytes that came before it, and a
 * damaged input can then be read again, up to the same error. */
MUST_USE struct error *input_read_all(struct input *input, struct bytes *all);
/* Whether input_read_all would cost nothing. */
bool input_is_whole(const struct input *input);
/* Takes part of what input_read_all gave out of resident memory. It can still be read, also by
 * another thread meanwhile. */
void input_evict(const struct input *input, struct bytes part);

/* Bytes as stored, before decompression. total is 0 when it is not known. */
struct input_progress {
    uint64_t done, total;
};
struct input_progress input_progress(const struct input *input);
