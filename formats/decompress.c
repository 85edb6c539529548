#include "formats/decompress.h"

#include <limits.h>
#include <lzma.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/cursor.h"
#include "base/memory.h"

enum {
    GZIP_WRAPPER = 16,     /* Added to zlib's window bits. */
    XZ_OVERHEAD = 1 << 20, /* What liblzma needs besides the window. */
    /* The best that real data reaches is about 2,300 to 1: 64 KiB stack dumps of a tight loop,
     * under `zstd -19`. Zeros reach 32,000 to 1. Small data may expand by any factor. */
    MAX_EXPANSION = 10000,
    ANY_EXPANSION_UP_TO = 16 << 20,
};

struct decompressor {
    enum codec codec;
    unsigned window_bits;
    bool finished;
    uint64_t total_taken, total_made;
    union {
        ZSTD_DCtx *zstd;
        z_stream gzip;
        lzma_stream xz;
    };
};

/* One call into a library: what it was offered, and how much of that it used. */
struct step {
    struct bytes packed;
    uint8_t *buffer;
    size_t room;
    size_t taken, made;
};

static bool starts_with(struct bytes bytes, const char *magic, size_t size)
{
    return bytes.size >= size && memcmp(bytes.data, magic, size) == 0;
}

enum codec codec_detect(struct bytes start)
{
    struct cursor cursor = cursor_over(start, false);
    uint32_t magic = cursor_u32(&cursor);
    if (magic == ZSTD_MAGICNUMBER ||
        (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
        return CODEC_ZSTD;
    if (starts_with(start, "\x1f\x8b\x08", 3))
        return CODEC_GZIP;
    return starts_with(start, "\3757zXZ", 6) ? CODEC_XZ : CODEC_NONE;
}

const char *codec_name(enum codec codec)
{
    static const char *const names[] = {
        [CODEC_ZSTD] = "zstd", [CODEC_GZIP] = "gzip", [CODEC_XZ] = "xz"};
    return names[codec];
}

static bool start_xz(struct decompressor *decompressor)
{
    uint64_t limit = ((uint64_t)1 << decompressor->window_bits) + XZ_OVERHEAD;
    return lzma_stream_decoder(&decompressor->xz, limit, 0) == LZMA_OK;
}

struct decompressor *decompressor_create(enum codec codec, unsigned window_bits)
{
    struct decompressor *decompressor = NEW(struct decompressor);
    decompressor->codec = codec;
    decompressor->window_bits = window_bits;
    bool started;
    if (codec == CODEC_ZSTD) {
        started = (decompressor->zstd = ZSTD_createDCtx());
        if (started)
            ZSTD_DCtx_setParameter(decompressor->zstd, ZSTD_d_windowLogMax, (int)window_bits);
    } else if (codec == CODEC_GZIP) {
        started = inflateInit2(&decompressor->gzip, MAX_WBITS + GZIP_WRAPPER) == Z_OK;
    } else {
        started = start_xz(decompressor);
    }
    if (!started)
        mem_exhausted();
    return decompressor;
}

void decompressor_destroy(struct decompressor *decompressor)
{
    if (!decompressor)
        return;
    if (decompressor->codec == CODEC_ZSTD)
        ZSTD_freeDCtx(decompressor->zstd);
    else if (decompressor->codec == CODEC_GZIP)
        inflateEnd(&decompressor->gzip);
    else
        lzma_end(&decompressor->xz);
    free(decompressor);
}

static struct error *damaged(const struct decompressor *decompressor, const char *reason)
{
    return error_create(ERROR_CORRUPT, "the %s data is damaged (%s)",
                        codec_name(decompressor->codec), reason);
}

static struct error *window_too_large(const struct decompressor *decompressor)
{
    return error_create(ERROR_UNSUPPORTED, "the %s data needs a window over the limit of %u MiB",
                        codec_name(decompressor->codec), 1U << (decompressor->window_bits - 20));
}

/* After an error libzstd does not tell what the call made, so input goes in by the amount that it
 * asks for: one block at a time. */
static struct error *step_zstd(struct decompressor *decompressor, struct step *step)
{
    ZSTD_outBuffer out = {step->buffer, step->room, 0};
    ZSTD_inBuffer in = {step->packed.data, 0, 0};
    size_t wanted = 1;
    while (wanted && out.pos < out.size) {
        in.size = min_u64(step->packed.size, in.pos + wanted);
        wanted = ZSTD_decompressStream(decompressor->zstd, &out, &in);
        if (ZSTD_getErrorCode(wanted) == ZSTD_error_frameParameter_windowTooLarge)
            return window_too_large(decompressor);
        if (ZSTD_getErrorCode(wanted) == ZSTD_error_memory_allocation)
            mem_exhausted();
        if (ZSTD_isError(wanted))
            return damaged(decompressor, ZSTD_getErrorName(wanted));
        bool moved = in.pos > step->taken || out.pos > step->made;
        step->taken = in.pos;
        step->made = out.pos;
        if (!moved || in.pos == step->packed.size)
            break;
    }
    decompressor->finished = !wanted;
    return NULL;
}

static struct error *step_gzip(struct decompressor *decompressor, struct step *step)
{
    z_stream *stream = &decompressor->gzip;
    if (decompressor->finished)
        inflateReset(stream);
    stream->next_in = step->packed.data;
    stream->avail_in = min_u64(step->packed.size, UINT_MAX);
    stream->next_out = step->buffer;
    stream->avail_out = min_u64(step->room, UINT_MAX);
    step->taken = stream->avail_in;
    int result = inflate(stream, Z_NO_FLUSH);
    step->taken -= stream->avail_in;
    step->made = stream->next_out - step->buffer;
    decompressor->finished = result == Z_STREAM_END;
    if (result == Z_MEM_ERROR)
        mem_exhausted();
    if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
        return NULL;
    return damaged(decompressor, stream->msg ? stream->msg : "it cannot be decoded");
}

static struct error *step_xz(struct decompressor *decompressor, struct step *step)
{
    lzma_stream *stream = &decompressor->xz;
    if (decompressor->finished && !start_xz(decompressor))
        mem_exhausted();
    stream->next_in = step->packed.data;
    stream->avail_in = step->packed.size;
    stream->next_out = step->buffer;
    stream->avail_out = step->room;
    lzma_ret result = lzma_code(stream, LZMA_RUN);
    step->taken = step->packed.size - stream->avail_in;
    step->made = step->room - stream->avail_out;
    decompressor->finished = result == LZMA_STREAM_END;
    if (result == LZMA_MEM_ERROR)
        mem_exhausted();
    if (result == LZMA_OK || result == LZMA_STREAM_END || result == LZMA_BUF_ERROR)
        return NULL;
    if (result == LZMA_MEMLIMIT_ERROR)
        return window_too_large(decompressor);
    return damaged(decompressor, "it cannot be decoded");
}

static struct error *check_expansion(struct decompressor *decompressor, const struct step *step)
{
    decompressor->total_taken += step->taken;
    decompressor->total_made += step->made;
    if (decompressor->total_made <= ANY_EXPANSION_UP_TO ||
        decompressor->total_made / MAX_EXPANSION <= decompressor->total_taken)
        return NULL;
    return error_create(ERROR_UNSUPPORTED,
                        "the %s data unpacks to over %d times its size, which is the limit; if it "
                        "is what it should be, unpack it first",
                        codec_name(decompressor->codec), MAX_EXPANSION);
}

static void drop_front(struct bytes *bytes, size_t count)
{
    *bytes = bytes_slice(*bytes, count, bytes->size - count);
}

struct error *decompressor_run(struct decompressor *decompressor, struct bytes *packed,
                               void *buffer, size_t size, size_t *count)
{
    *count = 0;
    while (*count < size) {
        /* Zeros may pad a stream. */
        while (decompressor->finished && packed->size && !packed->data[0])
            drop_front(packed, 1);
        if (decompressor->finished && !packed->size)
            break;
        struct step step = {
            .packed = *packed, .buffer = (uint8_t *)buffer + *count, .room = size - *count};
        struct error *error = decompressor->codec == CODEC_ZSTD   ? step_zstd(decompressor, &step)
                              : decompressor->codec == CODEC_GZIP ? step_gzip(decompressor, &step)
                                                                  : step_xz(decompressor, &step);
        drop_front(packed, step.taken);
        *count += step.made;
        if (error)
            return error;
        TRY(check_expansion(decompressor, &step));
        if (!step.taken && !step.made && !decompressor->finished)
            return packed->size ? damaged(decompressor, "it cannot be decoded") : NULL;
    }
    return NULL;
}

bool decompressor_is_finished(const struct decompressor *decompressor)
{
    return decompressor->finished;
}
