#include "base/writer.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/vector.h"

enum {
    FILE_BUFFER = 128 * 1024 /* The cost of write() no longer shows, and it fits in the cache. */
};

struct writer writer_to_file(int fd)
{
    return (struct writer){
        .data = mem_resize(NULL, FILE_BUFFER, 1),
        .capacity = FILE_BUFFER,
        .to_file = true,
        .fd = fd,
    };
}

static void write_to_file(struct writer *writer, struct bytes bytes)
{
    for (size_t done = 0; done < bytes.size && !writer->failure;) {
        ssize_t written = write(writer->fd, bytes.data + done, bytes.size - done);
        if (written > 0)
            done += written;
        else if (written == 0 || errno != EINTR)
            writer->failure = written ? errno : EIO;
    }
}

int writer_flush(struct writer *writer)
{
    if (!writer->to_file)
        return 0;
    write_to_file(writer, written_bytes(writer));
    writer->size = 0;
    return writer->failure;
}

void write_block(struct writer *writer, struct bytes bytes)
{
    if (!writer->to_file || bytes.size < FILE_BUFFER / 4)
        write_bytes(writer, bytes.data, bytes.size);
    else if (!writer_flush(writer))
        write_to_file(writer, bytes);
}

void writer_free(struct writer *writer)
{
    free(writer->data);
    *writer = (struct writer){0};
}

/* Always leaves one byte more, for a terminator. */
void writer_make_room(struct writer *writer, size_t size)
{
    if (size < writer->capacity - writer->size)
        return;
    writer->failure = writer_flush(writer);
    if (size >= writer->capacity - writer->size)
        writer->data = vector_grow(writer->data, &writer->capacity, writer->size + size + 1, 1);
}

const char *writer_text(struct writer *writer)
{
    writer_make_room(writer, 0);
    writer->data[writer->size] = '\0';
    return writer->data;
}

void write_decimal(struct writer *writer, uint64_t value)
{
    char digits[20];
    size_t at = sizeof digits;
    do {
        digits[--at] = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    write_bytes(writer, digits + at, sizeof digits - at);
}

void write_format(struct writer *writer, const char *format, ...)
{
    for (size_t room = 128;;) {
        writer_make_room(writer, room);
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(writer->data + writer->size, room + 1, format, arguments);
        va_end(arguments);
        if (length < 0)
            mem_exhausted();
        if ((size_t)length <= room) {
            writer->size += length;
            return;
        }
        room = length;
    }
}
