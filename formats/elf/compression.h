/* Compressed sections: SHF_COMPRESSED with zlib or zstd, and GNU's older .zdebug form. */
#pragma once

#include "base/common.h"

enum {
    COMPRESSION_ZLIB = 1,
    COMPRESSION_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack. */
};

struct compressed_section {
    uint32_t method;
    uint64_t size; /* Once inflated. */
    struct bytes stream;
};

/* `word_size` is 0 for the .zdebug form. */
struct compressed_section compressed_section_read(struct bytes stored, bool big_endian,
                                                  unsigned word_size);
/* Why the section is not to be inflated, or NULL. */
const char *compressed_section_refusal(const struct compressed_section *section);
/* Fills `size` bytes. False if the data is damaged. */
bool compressed_section_inflate(const struct compressed_section *section, uint8_t *output);

/* Inflates a section piece by piece, for one that is too large to keep whole. */
struct section_stream;

/* NULL for zlib data if ISA-L is not installed: libdeflate can only inflate all at once, and zlib
 * itself takes twice as long as either. */
struct section_stream *section_stream_open(const struct compressed_section *section);
/* Accepts NULL. */
void section_stream_close(struct section_stream *stream);
/* The next `size` bytes, at most 1 GiB. False if the data is damaged or ends before. */
bool section_stream_read(struct section_stream *stream, uint8_t *output, size_t size);
/* Call after the last byte. Returns whether the data ends there, with the right checksum. */
bool section_stream_finish(struct section_stream *stream);
/* The compressed bytes that have been used up. */
struct bytes section_stream_consumed(const struct section_stream *stream);
