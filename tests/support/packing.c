#include "tests/support/packing.h"

#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/memory.h"

static size_t pack_gzip(struct bytes plain, uint8_t *buffer, size_t room)
{
    z_stream stream = {.next_in = plain.data, .avail_in = plain.size, .avail_out = room};
    stream.next_out = buffer;
    if (deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY) != Z_OK ||
        deflate(&stream, Z_FINISH) != Z_STREAM_END)
        abort();
    deflateEnd(&stream);
    return stream.total_out;
}

void write_packed(struct writer *out, enum codec codec, struct bytes plain)
{
    size_t room = plain.size + plain.size / 8 + 1024, size = 0;
    AUTO_FREE uint8_t *buffer = mem_alloc(room, 1);
    if (codec == CODEC_ZSTD)
        size = ZSTD_compress(buffer, room, plain.data, plain.size, 1);
    else if (codec == CODEC_GZIP)
        size = pack_gzip(plain, buffer, room);
    else if (lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, plain.data, plain.size, buffer,
                                     &size, room) != LZMA_OK)
        abort();
    write_bytes(out, buffer, size);
}
