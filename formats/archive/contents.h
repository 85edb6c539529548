/* Reading tar archives, through libarchive, which is loaded when it is needed.
 *
 * Members are unpacked into temporary files that have no names. Their own names are only keys for
 * looking them up, and never reach the file system. */
#pragma once

#include "formats/input.h"
#include "formats/spool.h"

struct archive_member {
    const char *name;
    struct bytes bytes;
    uint32_t checksum; /* CRC-32 */
};

struct archive_members {
    const struct archive_member *items;
    size_t count;
};

struct archive_contents;

/* A regular file that is about to be unpacked. */
struct archive_arrival {
    const char *name;
    uint64_t size;      /* As its header says. */
    struct bytes start; /* All of it, or its first 128 KiB. */
};

/* What becomes of each member. A function that fails ends the reading. */
struct archive_plan {
    /* It may set *apart to a spool of the caller's, which then gets the bytes in place of the
     * archive. */
    struct error *(*begin)(void *context, const struct archive_arrival *member,
                           struct spool **apart);
    void *context;
};

/* Reads to the end of the input, also if that is several archives in a row. Hard links to earlier
 * members count as those; other links, devices and folders are left out. An error starts with the
 * input's name. */
MUST_USE struct error *archive_unpack(struct input *input, const struct archive_plan *plan,
                                      struct archive_contents **contents);
/* Accepts NULL. */
void archive_contents_destroy(struct archive_contents *contents);
DEFINE_CLEANUP(struct archive_contents *, archive_contents_destroy)

/* The name of the input that it was read from. */
const char *archive_name(const struct archive_contents *contents);
/* When that input was last written; zero for a pipe. */
struct timespec archive_modified(const struct archive_contents *contents);
/* Whether the members' bytes lie in a mapped file, and not on the heap. */
bool archive_is_mapped(const struct archive_contents *contents);
/* NULL if there is none. */
const struct archive_member *archive_find(const struct archive_contents *contents,
                                          const char *name);
/* The members whose names start so, by name. */
struct archive_members archive_with_prefix(const struct archive_contents *contents,
                                           const char *prefix);
