/* An input's text as UTF-8 with "\n" at the end of each line. Text that starts with a UTF-16 byte
 * order mark goes through iconv. Anything else passes unchanged: names are bytes. */
#pragma once

#include "base/writer.h"
#include "formats/input.h"

/* iconv's name for the encoding that the byte order mark announces, or NULL if there is none. */
const char *utf16_encoding(struct bytes start);

/* Appends UTF-8, and leaves in `text` the last character if that is incomplete. Returns 0 or the
 * errno of iconv, with what came before the failure appended. */
int utf16_decode(const char *encoding, struct bytes *text, struct writer *out);

struct transcoder {
    struct input *input;
    const char *encoding; /* NULL: the bytes pass unchanged. */
    bool lines_end_with_return;
    uint8_t incomplete[4]; /* The start of a character that the last read cut in two. */
    size_t incomplete_size;
    bool at_end;
};

/* The input must not have been read from. */
struct transcoder transcoder_start(struct input *input);

/* Appends the next piece of text, or sets at_end. An error sets it too. */
MUST_USE struct error *transcoder_read(struct transcoder *transcoder, struct writer *text);
