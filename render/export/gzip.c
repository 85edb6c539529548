#include "render/export/gzip.h"

#include "base/memory.h"

enum {
    CHUNK = 64 * 1024,
    GZIP_WINDOW_BITS = MAX_WBITS + 16,
    MEMORY_LEVEL = 8,
};

void gzip_begin(struct gzip_writer *gzip, struct writer *output)
{
    *gzip = (struct gzip_writer){.output = output};
    if (deflateInit2(&gzip->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        mem_exhausted();
}

static void compress_bytes(struct gzip_writer *gzip, char *data, size_t size, int flush)
{
    gzip->stream.next_in = (Bytef *)data;
    gzip->stream.avail_in = size;
    do {
        writer_make_room(gzip->output, CHUNK);
        gzip->stream.next_out = (Bytef *)gzip->output->data + gzip->output->size;
        gzip->stream.avail_out = CHUNK;
        deflate(&gzip->stream, flush);
        gzip->output->size += CHUNK - gzip->stream.avail_out;
    } while (!gzip->stream.avail_out);
}

static void compress_all(struct gzip_writer *gzip)
{
    for (size_t at = 0; at < gzip->plain.size; at += CHUNK)
        compress_bytes(gzip, gzip->plain.data + at, min_u64(gzip->plain.size - at, CHUNK),
                       Z_NO_FLUSH);
    gzip->plain.size = 0;
}

void gzip_drain(struct gzip_writer *gzip)
{
    if (gzip->plain.size >= CHUNK)
        compress_all(gzip);
}

void gzip_end(struct gzip_writer *gzip)
{
    compress_all(gzip);
    compress_bytes(gzip, NULL, 0, Z_FINISH);
    deflateEnd(&gzip->stream);
    writer_free(&gzip->plain);
}
