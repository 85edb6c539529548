#include "formats/text/span.h"

#include "formats/hex.h"

struct span span_trim(struct span span)
{
    while (span.start < span.end && is_blank(*span.start))
        span.start++;
    while (span.start < span.end && is_blank(span.end[-1]))
        span.end--;
    return span;
}

struct span span_take_first_word(struct span *span)
{
    *span = span_trim(*span);
    struct span word = {span->start, span->start};
    while (word.end < span->end && !is_blank(*word.end))
        word.end++;
    *span = span_trim((struct span){word.end, span->end});
    return word;
}

struct span span_take_last_word(struct span *span)
{
    *span = span_trim(*span);
    struct span word = {span->end, span->end};
    while (word.start > span->start && !is_blank(word.start[-1]))
        word.start--;
    *span = span_trim((struct span){span->start, word.start});
    return word;
}

bool span_to_decimal(struct span span, uint64_t *number)
{
    *number = 0;
    for (const char *at = span.start; at < span.end; at++) {
        if (!is_digit(*at) || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, *at - '0', number))
            return false;
    }
    return !span_is_empty(span);
}

bool span_to_hex(struct span span, uint64_t *number)
{
    span_take_prefix(&span, "0x");
    const uint8_t *at = (const uint8_t *)span.start, *end = (const uint8_t *)span.end;
    return scan_hex(&at, end, number) && at == end;
}

struct build_id span_to_build_id(struct span text)
{
    struct build_id id = {0};
    for (uint64_t byte; id.size < BUILD_ID_MAX && span_length(text) >= 2; text.start += 2) {
        if (!span_to_hex((struct span){text.start, text.start + 2}, &byte))
            return (struct build_id){0};
        id.bytes[id.size++] = byte;
    }
    return id;
}
