#include "formats/text/transcoder.h"

#include <errno.h>
#include <iconv.h>

enum {
    PIECE_SIZE = 64 * 1024 /* Few reads, and still in the cache when the lines are parsed. */
};

const char *utf16_encoding(struct bytes start)
{
    if (start.size >= 2 && memcmp(start.data, "\xff\xfe", 2) == 0)
        return "UTF-16LE";
    return start.size >= 2 && memcmp(start.data, "\xfe\xff", 2) == 0 ? "UTF-16BE" : NULL;
}

int utf16_decode(const char *encoding, struct bytes *text, struct writer *out)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return errno;
    size_t room = 2 * text->size; /* Two bytes become at most three. */
    writer_make_room(out, room);
    char *from = (char *)text->data, *to = out->data + out->size;
    int failure = iconv(converter, &from, &text->size, &to, &room) == (size_t)-1 ? errno : 0;
    iconv_close(converter);
    text->data = (const uint8_t *)from;
    out->size = to - out->data;
    return failure == EINVAL ? 0 : failure;
}

struct transcoder transcoder_start(struct input *input)
{
    struct bytes head = input_peek(input);
    return (struct transcoder){
        .input = input,
        .encoding = utf16_encoding(head),
        .lines_end_with_return =
            head.size && !memchr(head.data, '\n', head.size) && memchr(head.data, '\r', head.size),
    };
}

static struct error *decode(struct transcoder *transcoder, struct bytes bytes, struct writer *text)
{
    const char *name = input_name(transcoder->input);
    int failure = utf16_decode(transcoder->encoding, &bytes, text);
    if (failure == EILSEQ)
        return error_create(ERROR_CORRUPT, "%s: the text starts as UTF-16, but does not stay so",
                            name);
    if (failure)
        return error_from_errno(failure, "%s: iconv cannot read UTF-16", name);
    transcoder->incomplete_size = min_u64(bytes.size, sizeof transcoder->incomplete);
    memcpy(transcoder->incomplete, bytes.data, transcoder->incomplete_size);
    return NULL;
}

struct error *transcoder_read(struct transcoder *transcoder, struct writer *text)
{
    uint8_t bytes[PIECE_SIZE];
    size_t count, kept = transcoder->incomplete_size, start = text->size;
    memcpy(bytes, transcoder->incomplete, kept);
    struct error *error = input_read(transcoder->input, bytes + kept, sizeof bytes - kept, &count);
    count += kept;
    if (!transcoder->encoding)
        write_bytes(text, bytes, count);
    else if (error)
        error_destroy(decode(transcoder, (struct bytes){bytes, count}, text));
    else
        error = decode(transcoder, (struct bytes){bytes, count}, text);
    transcoder->at_end = error || count < sizeof bytes;
    for (size_t i = start; transcoder->lines_end_with_return && i < text->size; i++) {
        if (text->data[i] == '\r')
            text->data[i] = '\n';
    }
    return error;
}
