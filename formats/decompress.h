/* Streaming zstd, gzip and xz decoders behind one interface. Streams may be concatenated. */
#pragma once

#include "base/error.h"

enum codec {
    CODEC_NONE,
    CODEC_ZSTD,
    CODEC_GZIP,
    CODEC_XZ,
};

enum codec codec_detect(struct bytes start);
/* NULL for CODEC_NONE. */
const char *codec_name(enum codec codec);

struct decompressor;

/* A stream that needs a window of more than 2^window_bits bytes gives ERROR_UNSUPPORTED. So does
 * one that expands far more than real data can. */
struct decompressor *decompressor_create(enum codec codec, unsigned window_bits);
/* Accepts NULL. */
void decompressor_destroy(struct decompressor *decompressor);

/* Takes bytes from the front of *packed. *count is less than size only if all of them are used
 * up. After an error, *count bytes are still good, and the decoder is of no more use. */
MUST_USE struct error *decompressor_run(struct decompressor *decompressor, struct bytes *packed,
                                        void *buffer, size_t size, size_t *count);
/* Whether the bytes so far end where a stream does. */
bool decompressor_is_finished(const struct decompressor *decompressor);
