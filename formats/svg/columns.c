#include "formats/svg/columns.h"

#define ZLIB_CONST
#include <libdeflate.h>
#include <zlib.h>

#include "base/memory.h"
#include "formats/svg/base64.h"

enum {
    PIECE_SIZE = 256 * 1024, /* Inflated at a time. */
    DEFLATE_LEVEL = 1,       /* The fastest: compression is a large part of writing a graph. */
    /* It stops a small file from inflating to fill the memory. */
    MAX_UNPACKED_MB = 1024, /* About 100 million distinct stacks. */
    /* A profile that grows past this is measured first, so that refusing it takes no memory. */
    MEASURED_ABOVE = 64 << 20,
};

const char *column_name(enum column column)
{
#define NAME(id, name) name,
    static const char *const names[] = {COLUMNS(NAME)};
#undef NAME
    return names[column];
}

static void write_counted(struct writer *writer, const char *data, size_t size)
{
    write_uleb(writer, size);
    write_bytes(writer, data, size);
}

void column_add_strings(struct column_writer *writer, const struct string_pool *strings)
{
    for (string_id id = 1; id < string_pool_size(strings); id++) {
        struct pooled_string string = string_pool_get(strings, id);
        write_counted(&writer->data[COLUMN_STRINGS], string.text, string.length);
        writer->rows[COLUMN_STRINGS]++;
    }
}

static void write_zlib_stream(struct writer *packed, struct bytes whole)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(DEFLATE_LEVEL);
    if (!compressor)
        mem_exhausted();
    size_t room = libdeflate_zlib_compress_bound(compressor, whole.size);
    writer_make_room(packed, room);
    packed->size = libdeflate_zlib_compress(compressor, whole.data, whole.size, packed->data, room);
    libdeflate_free_compressor(compressor);
}

void column_writer_finish(const struct column_writer *writer, struct writer *base64)
{
    CLEANUP(writer_free) struct writer whole = {0};
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        write_counted(&whole, column_name(column), strlen(column_name(column)));
        write_uleb(&whole, writer->rows[column]);
        write_counted(&whole, writer->data[column].data, writer->data[column].size);
    }
    CLEANUP(writer_free) struct writer packed = {0};
    write_zlib_stream(&packed, written_bytes(&whole));
    base64_encode(base64, written_bytes(&packed));
}

void column_writer_free(struct column_writer *writer)
{
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        writer_free(&writer->data[column]);
}

static bool exceeds_limit(z_stream *stream)
{
    z_stream copy;
    if (inflateCopy(&copy, stream) != Z_OK)
        mem_exhausted();
    AUTO_FREE Bytef *scratch = mem_resize(NULL, PIECE_SIZE, 1);
    int status = Z_OK;
    while (status == Z_OK && copy.total_out >> 20 < MAX_UNPACKED_MB) {
        copy.next_out = scratch;
        copy.avail_out = PIECE_SIZE;
        status = inflate(&copy, Z_NO_FLUSH);
    }
    inflateEnd(&copy);
    return status == Z_OK;
}

struct error *columns_unpack(struct bytes base64, struct writer *unpacked)
{
    CLEANUP(writer_free) struct writer packed = {0};
    if (!base64_decode(&packed, base64))
        return error_create(ERROR_CORRUPT, "it is not base64");
    z_stream stream = {.next_in = (const Bytef *)packed.data,
                       .avail_in = min_u64(packed.size, UINT32_MAX)};
    if (inflateInit(&stream) != Z_OK)
        mem_exhausted();
    int status = Z_OK;
    while (status == Z_OK && !(stream.total_out == MEASURED_ABOVE && exceeds_limit(&stream))) {
        writer_make_room(unpacked, PIECE_SIZE);
        stream.next_out = (Bytef *)unpacked->data + unpacked->size;
        stream.avail_out = PIECE_SIZE;
        status = inflate(&stream, Z_NO_FLUSH);
        unpacked->size += PIECE_SIZE - stream.avail_out;
    }
    inflateEnd(&stream);
    if (status == Z_OK)
        return error_create(ERROR_UNSUPPORTED, "it unpacks to more than the limit of %d MiB",
                            MAX_UNPACKED_MB);
    if (status != Z_STREAM_END)
        return error_create(ERROR_CORRUPT, "its compressed data is damaged or cut short");
    return NULL;
}

static struct bytes read_counted(struct cursor *cursor)
{
    return cursor_bytes(cursor, cursor_uleb(cursor));
}

struct error *column_reader_open(struct column_reader *reader, struct bytes unpacked)
{
    *reader = (struct column_reader){0};
    for (struct cursor cursor = cursor_over(unpacked, false); cursor_left(&cursor);) {
        struct bytes name = read_counted(&cursor);
        uint64_t rows = cursor_uleb(&cursor);
        struct bytes data = read_counted(&cursor);
        if (cursor.failed || rows > data.size)
            return error_create(ERROR_CORRUPT, "a column is cut short");
        for (enum column column = 0; column < COLUMN_COUNT; column++) {
            if (name.size == strlen(column_name(column)) &&
                memcmp(name.data, column_name(column), name.size) == 0) {
                reader->data[column] = cursor_over(data, false);
                reader->rows[column] = rows;
            }
        }
    }
    return NULL;
}

uint64_t column_next(struct column_reader *reader, enum column column)
{
    return reader->rows[column] ? cursor_uleb(&reader->data[column]) : 0;
}

struct bytes column_next_string(struct column_reader *reader)
{
    return read_counted(&reader->data[COLUMN_STRINGS]);
}

struct error *column_reader_check(const struct column_reader *reader)
{
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        if (reader->data[column].failed)
            return error_create(ERROR_CORRUPT, "column %s is cut short", column_name(column));
    return NULL;
}
