#include "formats/elf/compression.h"

#include <libdeflate.h>
#include <zstd.h>

#include "base/cursor.h"
#include "base/library.h"
#include "base/memory.h"

#if __has_include(<isa-l/igzip_lib.h>)
#include <isa-l/igzip_lib.h>
#define HAVE_ISAL 1
#endif

enum {
    /* DWARF inflates to 2 to 15 times its size. A small section, such as a .debug_abbrev that
     * repeats one table, may reach any ratio. */
    MAX_EXPANSION = 100,
    ANY_EXPANSION_UP_TO = 16 << 20,
    MAX_INPUT_PIECE = 1 << 30, /* ISA-L counts bytes in 32 bits. */
};

struct compressed_section compressed_section_read(struct bytes stored, bool big_endian,
                                                  unsigned word_size)
{
    struct compressed_section section = {.method = COMPRESSION_ZLIB};
    struct cursor cursor = cursor_over(stored, big_endian || !word_size);
    if (word_size) {
        section.method = cursor_u32(&cursor);
        cursor_align(&cursor, word_size);
        section.size = cursor_uint(&cursor, word_size);
        cursor_skip(&cursor, word_size); /* The alignment. */
    } else {
        cursor_skip(&cursor, strlen("ZLIB"));
        section.size = cursor_u64(&cursor);
    }
    section.stream = cursor_bytes(&cursor, cursor_left(&cursor));
    return section;
}

const char *compressed_section_refusal(const struct compressed_section *section)
{
    if (!section->stream.size || section->size > SIZE_MAX / 2)
        return "its compression header is damaged";
    if (section->method != COMPRESSION_ZLIB && section->method != COMPRESSION_ZSTD)
        return "it is compressed in an unknown way";
    if (section->size > ANY_EXPANSION_UP_TO && section->size / MAX_EXPANSION > section->stream.size)
        return "it claims to inflate to over 100 times its size, which is the limit; if that is "
               "so, "
               "run `objcopy --decompress-debug-sections` on the file";
    return NULL;
}

/* libdeflate is two to three times as fast as zlib, and nearly every run inflates libc's debug
 * file. */
bool compressed_section_inflate(const struct compressed_section *section, uint8_t *output)
{
    struct bytes stream = section->stream;
    if (section->method == COMPRESSION_ZSTD)
        return ZSTD_decompress(output, section->size, stream.data, stream.size) == section->size;
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        mem_exhausted();
    enum libdeflate_result result = libdeflate_zlib_decompress(
        decompressor, stream.data, stream.size, output, section->size, NULL);
    libdeflate_free_decompressor(decompressor);
    return result == LIBDEFLATE_SUCCESS;
}

struct section_stream {
    ZSTD_inBuffer input;
    /* Inflates some more. False if the data is damaged. */
    bool (*step)(struct section_stream *stream, ZSTD_outBuffer *output);
    bool has_ended;
    ZSTD_DCtx *zstd;
#ifdef HAVE_ISAL
#define ISAL_FUNCTIONS(F) F(isal_inflate_init) F(isal_inflate)
    struct {
        ISAL_FUNCTIONS(LIBRARY_MEMBER)
    } library;
    struct inflate_state isal;
#endif
};

static bool step_zstd(struct section_stream *stream, ZSTD_outBuffer *output)
{
    size_t result = ZSTD_decompressStream(stream->zstd, output, &stream->input);
    stream->has_ended = !result && stream->input.pos == stream->input.size;
    return !ZSTD_isError(result);
}

#ifdef HAVE_ISAL
static bool step_isal(struct section_stream *stream, ZSTD_outBuffer *output)
{
    struct inflate_state *state = &stream->isal;
    state->next_in = (uint8_t *)stream->input.src + stream->input.pos;
    state->avail_in = min_u64(stream->input.size - stream->input.pos, MAX_INPUT_PIECE);
    state->next_out = (uint8_t *)output->dst + output->pos;
    state->avail_out = output->size - output->pos;
    int result = stream->library.isal_inflate(state);
    stream->input.pos = state->next_in - (const uint8_t *)stream->input.src;
    output->pos = output->size - state->avail_out;
    stream->has_ended = state->block_state == ISAL_BLOCK_FINISH;
    return result == ISAL_DECOMP_OK;
}

static void start_isal(struct section_stream *stream)
{
    static const char *const names[] = {ISAL_FUNCTIONS(LIBRARY_NAME) NULL};
    CLEANUP(error_destroy_cleanup)
    struct error *error = library_load("libisal.so.2", names, &stream->library);
    if (error)
        return;
    stream->library.isal_inflate_init(&stream->isal);
    stream->isal.crc_flag = ISAL_ZLIB;
    stream->step = step_isal;
}
#else
#define start_isal(stream) ((void)(stream))
#endif

struct section_stream *section_stream_open(const struct compressed_section *section)
{
    AUTO_FREE struct section_stream *stream = NEW(struct section_stream);
    stream->input = (ZSTD_inBuffer){.src = section->stream.data, .size = section->stream.size};
    if (section->method == COMPRESSION_ZLIB)
        start_isal(stream);
    else if ((stream->zstd = ZSTD_createDCtx()))
        stream->step = step_zstd;
    return stream->step ? TAKE(stream) : NULL;
}

void section_stream_close(struct section_stream *stream)
{
    if (stream)
        ZSTD_freeDCtx(stream->zstd);
    free(stream);
}

/* Returns how many bytes there were before the end, or SIZE_MAX if the data is damaged. */
static size_t fill(struct section_stream *stream, ZSTD_outBuffer output)
{
    while (output.pos < output.size && !stream->has_ended) {
        size_t before = output.pos + stream->input.pos;
        if (!stream->step(stream, &output) ||
            (output.pos + stream->input.pos == before && !stream->has_ended))
            return SIZE_MAX;
    }
    return output.pos;
}

bool section_stream_read(struct section_stream *stream, uint8_t *output, size_t size)
{
    return fill(stream, (ZSTD_outBuffer){.dst = output, .size = size}) == size;
}

bool section_stream_finish(struct section_stream *stream)
{
    uint8_t excess;
    return fill(stream, (ZSTD_outBuffer){.dst = &excess, .size = 1}) == 0;
}

struct bytes section_stream_consumed(const struct section_stream *stream)
{
    return (struct bytes){stream->input.src, stream->input.pos};
}
