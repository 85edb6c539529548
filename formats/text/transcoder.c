#include "formats/text/transcoder.h"

enum {
    STRETCH = 64 * 1024,
    ENCODING_PROBE = 1024,
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATE_BITS = 10,
    FIRST_PAIRED_CODE = 0x10000,
    REPLACEMENT = 0xfffd,
};

static void find_encoding(struct transcoder *transcoder, struct bytes head)
{
    size_t units = min_u64(head.size, ENCODING_PROBE) / 2, zeros[2] = {0};
    for (size_t i = 0; i < 2 * units; i++)
        zeros[i % 2] += !head.data[i];
    bool little = units && memcmp(head.data, "\xff\xfe", 2) == 0;
    bool big = units && memcmp(head.data, "\xfe\xff", 2) == 0;
    if (!little && !big) {
        little = zeros[1] > units / 2 && zeros[0] < units / 4 + 1;
        big = zeros[0] > units / 2 && zeros[1] < units / 4 + 1;
    }
    transcoder->is_utf16 = little || big;
    transcoder->big_endian = big;
}

struct transcoder transcoder_start(struct input *input)
{
    struct transcoder transcoder = {.input = input};
    struct bytes head = input_peek(input);
    find_encoding(&transcoder, head);
    transcoder.lines_end_with_return =
        head.size && !memchr(head.data, '\n', head.size) && memchr(head.data, '\r', head.size);
    return transcoder;
}

static void write_utf8(struct writer *text, uint32_t code)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= FIRST_PAIRED_CODE);
    write_char(text, (char)(leads[more] | code >> 6 * more));
    while (more--)
        write_char(text, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

static void write_unit(struct transcoder *transcoder, struct writer *text, uint32_t unit)
{
    uint32_t high = transcoder->high_surrogate, block = unit >> SURROGATE_BITS << SURROGATE_BITS;
    transcoder->high_surrogate = block == HIGH_SURROGATES ? unit : 0;
    if (high && block == LOW_SURROGATES) {
        write_utf8(text, FIRST_PAIRED_CODE + ((high - HIGH_SURROGATES) << SURROGATE_BITS) +
                             (unit - LOW_SURROGATES));
        return;
    }
    if (high)
        write_utf8(text, REPLACEMENT);
    if (block != HIGH_SURROGATES)
        write_utf8(text, block == LOW_SURROGATES ? REPLACEMENT : unit);
}

struct error *transcoder_read(struct transcoder *transcoder, struct writer *text)
{
    uint8_t bytes[STRETCH];
    size_t count, start = text->size;
    struct error *error = input_read(transcoder->input, bytes, sizeof bytes, &count);
    transcoder->at_end = error || count < sizeof bytes;
    if (!transcoder->is_utf16)
        write_bytes(text, bytes, count);
    for (size_t i = 0; transcoder->is_utf16 && i + 1 < count; i += 2)
        write_unit(transcoder, text,
                   bytes[i + transcoder->big_endian] | bytes[i + !transcoder->big_endian] << 8);
    for (size_t i = start; transcoder->lines_end_with_return && i < text->size; i++) {
        if (text->data[i] == '\r')
            text->data[i] = '\n';
    }
    return error;
}
