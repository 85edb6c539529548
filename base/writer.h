/* Buffered output, to a file descriptor or to memory. Zeroed is an empty writer to memory.
 *
 * A failed write is remembered and later output is dropped, so a renderer writes everything and
 * its caller checks writer_flush() once. */
#pragma once

#include <string.h>

#include "base/common.h"

struct writer {
    char *data; /* What is buffered: for a writer to memory, everything. */
    size_t size, capacity;
    bool to_file;
    int fd;
    int failure; /* The errno of the first write that failed. */
};

/* The descriptor stays the caller's. */
struct writer writer_to_file(int fd);
/* Returns 0, or the errno of the first write that failed. */
MUST_USE int writer_flush(struct writer *writer);
/* Does not flush. */
void writer_free(struct writer *writer);

/* What a writer to memory holds, terminated. It lasts until the next write. */
const char *writer_text(struct writer *writer);

/* What a writer to memory holds. It lasts until the next write. */
static inline struct bytes written_bytes(const struct writer *writer)
{
    return (struct bytes){(const uint8_t *)writer->data, writer->size};
}

void writer_make_room(struct writer *writer, size_t size);

static inline void write_bytes(struct writer *writer, const void *data, size_t size)
{
    if (UNLIKELY(size >= writer->capacity - writer->size))
        writer_make_room(writer, size);
    if (size)
        memcpy(writer->data + writer->size, data, size);
    writer->size += size;
}

static inline void write_char(struct writer *writer, char byte)
{
    write_bytes(writer, &byte, 1);
}

static inline void write_text(struct writer *writer, const char *text)
{
    write_bytes(writer, text, strlen(text));
}

/* As write_bytes, for so many that copying them into a file's buffer would only cost time. */
void write_block(struct writer *writer, struct bytes bytes);

void write_decimal(struct writer *writer, uint64_t value);

/* Unsigned LEB128, which Protocol Buffers call a varint. */
static inline void write_uleb(struct writer *writer, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        write_char(writer, (char)(value | 0x80));
    write_char(writer, (char)value);
}

void write_format(struct writer *writer, const char *format, ...) PRINTF_LIKE(2, 3);
