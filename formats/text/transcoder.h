/* An input's text as UTF-8 with "\n" at the end of each line, however it was saved. UTF-16 is known
 * by its byte order mark or by its zero bytes. Anything else passes unchanged: names are bytes. */
#pragma once

#include "base/writer.h"
#include "formats/input.h"

struct transcoder {
    struct input *input;
    bool is_utf16, big_endian;
    bool lines_end_with_return;
    uint32_t high_surrogate; /* Waiting for its other half. */
    bool at_end;
};

/* The input must not have been read from. */
struct transcoder transcoder_start(struct input *input);

/* Appends the next stretch of text, or sets at_end. An error sets it too. */
MUST_USE struct error *transcoder_read(struct transcoder *transcoder, struct writer *text);
